/* A run is the counter values of one source. What is here is known without reading them. */
#pragma once

#include "db/store.h"
#include "formats/counters/value.h"

struct run {
	uint32_t source;
	struct buf format;
	struct sole host, job;
	struct interner metrics;   /* each as put_metric() writes it, in order of appearance */
	VEC(struct tally) tallies; /* one for each */
};

void run_release(struct run *run);
#define AUTO_RUN AUTO(run_release) struct run

/* 1 if the source has values, else 0. */
int run_exists(const struct snapshot *snapshot, uint32_t source, struct error *err);
/* Replaces `out`, which starts as zero. A source that is no run gives one without metrics. */
int run_load(const struct snapshot *snapshot, uint32_t source, struct run *out, struct error *err);
/* Calls `visit` for every run, in order of source. A negative result ends the walk. */
int runs_each(const struct snapshot *snapshot,
	      int (*visit)(const struct run *run, void *context, struct error *err), void *context,
	      struct error *err);

struct metric run_metric(const struct run *run, size_t index);
/* False for a total whose parts the run has too. */
bool run_counts(const struct run *run, struct metric metric);
