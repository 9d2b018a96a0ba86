/* A run is the counter values of one source. What is here is known without reading them. */
#pragma once

#include "db/store.h"
#include "formats/counters/value.h"

struct run {
	char *name;
	VEC(uint32_t) sources; /* in order; one, but for a directory of PAPI's files */
	int64_t batch_time;
	struct buf format;
	struct sole host, job;
	struct interner metrics; /* each as put_metric() writes it, in order of appearance */
	VEC(struct stats) stats; /* one for each */
};

void run_release(struct run *run);
#define AUTO_RUN AUTO(run_release) struct run

/* Each replaces `out`, which starts as zero, or gives -ENOENT. */
int run_named(const struct snapshot *snapshot, struct slice name, struct run *out,
	      struct error *err);
int run_of_source(const struct snapshot *snapshot, uint32_t source, struct run *out,
		  struct error *err);
/* Calls `visit` for every run, in order of source. A negative result ends the walk. */
int runs_each(const struct snapshot *snapshot,
	      int (*visit)(const struct run *run, void *context, struct error *err), void *context,
	      struct error *err);

struct metric run_metric(const struct run *run, size_t index);
/* False for a total whose parts the run has too. */
bool run_counts(const struct run *run, struct metric metric);
