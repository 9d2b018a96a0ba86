/*
 * store/job_table/ answers for many jobs at once. Working a job out from its claims (jobs/job.h)
 * takes microseconds, and its cause far longer, so the results are kept as a table in columns
 * (columns.h), in the order in which by-job lists them, and in pages (page.h).
 *
 * The table is derived, and never the truth. job_table_get() starts from the last one that the
 * process made, or from the one that an ingest saved in the store (saved.h). touched.h finds the
 * jobs that have had new lines since, and update.h makes only their pages anew. Several stores, and
 * a mount that users share, have other jobs than any one store alone, so they start from nothing.
 *
 * Views choose jobs from it with job_set.h, join them with lines by joins.h, and add them up with
 * usage.h. The table notes no input of a file's mtime; those do.
 */
#pragma once

#include "job_table/page.h"

/* Causes and counters cost the most, and many views need neither. */
enum table_depth { RECORDS_ONLY, WITH_CAUSES };

/* The state of the store that a table is true of. */
struct table_stamp {
	uint64_t lines, kills;
	int64_t latest_batch;
	uint64_t history; /* a hash of what tells these lines from any others with their numbers */
};

/* Shared and immutable. */
struct job_table {
	struct shared shared;
	struct table_stamp stamp;
	enum table_depth depth;
	VEC(const struct job_page *) pages;
	int64_t latest_time; /* the last that it knows of any job, or TIME_NONE */
	int64_t batch_time;  /* the latest of its jobs */
};

/* All jobs of the snapshot, to at least that depth. Held for the caller; can be cancelled. */
int job_table_get(const struct snapshot *snapshot, enum table_depth depth, struct job_table **out,
		  struct error *err);

/* 1 and all jobs if there is a table to start from, or 0 if one would have to be made first. */
int job_table_if_at_hand(const struct snapshot *snapshot, struct job_table **out,
			 struct error *err);

/*
 * For a command that has written to the store: saves the table there, unless readers can soon catch
 * up from the one that it has. They can do without, so a failure is no error. Can be cancelled.
 */
void job_table_save(struct store *store);

/* For those that make tables. The second takes over the hold on the page. */
struct job_table *job_table_new(enum table_depth depth);
void job_table_add(struct job_table *table, const struct job_page *page);
