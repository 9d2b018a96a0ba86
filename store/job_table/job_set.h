/*
 * Some jobs of a table: those that a chain of keys admits (query/filter.h), and that a join with
 * lines has found (joins.h). A set is gone through a page at a time. The visitor gets the columns
 * that it asked for, and the last row of each job that is in the set.
 */
#pragma once

#include "base/arena.h"
#include "base/hostset.h"
#include "job_table/attempt.h"
#include "job_table/table.h"
#include "query/filter.h"

/* Set `snapshot` and `table`, whose hold it takes over; the rest may be zero. */
struct job_set {
	const struct snapshot *snapshot;
	struct job_table *table;
	const struct filter *filter; /* borrowed */
	/* After a join: for each page, NULL or how many lines each row was joined with. */
	uint64_t **joined;
	const struct job_numbers *numbers; /* optional: other jobs may be passed over */
	bool with_parents;                 /* see ROW_IS_PARENT */
	bool users_as_written; /* even where a dump cut their names short (jobs/users.h) */
	bool only_users_own;   /* see ROW_IS_USERS_OWN */
};

void job_set_release(struct job_set *set);
#define AUTO_JOB_SET AUTO(job_set_release) struct job_set

/* One thread's place in a set. Set `set`; the rest starts as zero. */
struct job_scan {
	const struct job_set *set;
	unsigned member; /* which thread, below PARALLEL_THREADS */
	size_t page;
	struct job_rows rows;
	VEC(uint32_t) chosen;
	struct intervals times; /* that the filter leaves: all, if it has no by-time */
	VEC(int8_t) verdicts;
	struct arena names;
};

void job_scan_release(struct job_scan *scan);

/* Turns to a page. 1 if some of its jobs are in the set, and then the columns are loaded. */
int job_scan_page(struct job_scan *scan, size_t page, uint64_t columns, struct error *err);

/* A negative result ends the walk. */
typedef int page_visitor(struct job_scan *scan, void *context, struct error *err);

/* The pages that have jobs of the set, in order. These can all be cancelled. */
int job_set_each(const struct job_set *set, uint64_t columns, page_visitor *visit, void *context,
		 struct error *err);
/* The same in any order, on two threads. */
int job_set_each_at_once(const struct job_set *set, uint64_t columns, page_visitor *visit,
			 void *context, struct error *err);

int job_set_count(const struct job_set *set, uint64_t *out, struct error *err);

/* How many lines the job was joined with or, without a join, name it. Needs TABLE_LINES. */
uint64_t job_scan_lines(const struct job_scan *scan, uint32_t row);

/* Notes the chosen jobs as inputs of the mtime. Needs TABLE_BATCH. */
void job_scan_note_batches(const struct job_scan *scan);

/* Adds the values that the set's jobs have for a subject, which is not time. */
int job_set_values(const struct job_set *set, enum subject subject, struct hostset *out,
		   struct error *err);
