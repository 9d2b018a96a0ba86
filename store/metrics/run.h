/*
 * store/metrics/ reads the counter values that ingest stored as facts, and computes with them. Its
 * unit is the run: the values of one source, or of a directory of PAPI's files. job_run.h also
 * makes one of a job's share of several sources, and versions.h sets overwritten files aside.
 *
 * A `struct run` has what is known without reading any value: names and statistics. values.h goes
 * through the values themselves, and samples.h through whole rows of them. catalogue.h tells what a
 * tool's name and unit mean, so that names.h can list each metric across runs and named_values.h
 * can give it in base units. derived.h computes figures such as IPC from a stream of values,
 * profile.h compares two runs, and model/ fits one metric to the others.
 */
#pragma once

#include "db/store.h"
#include "metrics/versions.h"

struct shared_range {
	struct block_range blocks;
	bool whole; /* all their samples belong */
};

/* The part of some sources that makes up a run, such as a job's. */
struct run_share {
	struct shared shared;
	VEC(struct shared_range) ranges; /* in order, and apart */
	bool (*has)(const struct run_share *share, const struct sample *sample);
};

struct value_choice;

struct run {
	char *name;
	VEC(uint32_t) sources;             /* in order; mostly one */
	block_ranges ranges;               /* of their blocks that belong, unless it has a share */
	const struct run_share *share;     /* or NULL */
	const struct value_choice *choice; /* or NULL: see choice.h */
	int64_t batch_time; /* of its last change, for metrics/names.h; 0 for a share */
	struct buf format;  /* the tools, with commas */
	struct sole host, job;
	struct interner metrics; /* each as put_metric() writes it, in order of appearance */
	VEC(struct stats) stats; /* one for each */
};

void run_release(struct run *run);
#define AUTO_RUN AUTO(run_release) struct run

/* Each replaces `out`, which starts as zero, or gives -ENOENT. The name may be RUN@TIME. */
int run_named(const struct snapshot *snapshot, struct slice name, struct run *out,
	      struct error *err);
int run_of_source(const struct snapshot *snapshot, uint32_t id, struct run *out, struct error *err);

typedef int run_visitor(const struct run *run, void *context, struct error *err);

/* Calls `visit` for every listed run, in order of source. A negative result ends the walk. */
int runs_each(const struct snapshot *snapshot, run_visitor *visit, void *context,
	      struct error *err);
/* The same, with each run's earlier versions before it. Those count in no total. */
int runs_each_version(const struct snapshot *snapshot, run_visitor *visit, void *context,
		      struct error *err);

/* Replaces its metrics, statistics, host and job by those of the values that it yields. */
int run_recount(const struct snapshot *snapshot, struct run *run, struct error *err);

/* Adds those of a list that the run does not have yet. */
void run_add_formats(struct run *run, struct slice formats);

struct metric run_metric(const struct run *run, size_t index);
/* False for a total whose parts the run has too. */
bool run_counts(const struct run *run, struct metric metric);

/* How much it holds, without what run_counts() rejects. */
struct run_size {
	uint64_t metrics, values, missing; /* the missing ones are among the values */
};

struct run_size run_size(const struct run *run);
