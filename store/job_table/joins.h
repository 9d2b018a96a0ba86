/*
 * The joins from lines to jobs, and between jobs. Each narrows a set (job_set.h) that has had no
 * join yet, and notes with how many lines each job was joined. All can be cancelled.
 */
#pragma once

#include "job_table/job_set.h"
#include "query/selection.h"

/*
 * A table with at least the jobs that the selection's lines name, held for the caller. For a few
 * lines it has only those, if a table of all jobs would have to be made first.
 */
int job_table_for_lines(const struct selection *selection, struct job_table **out,
			struct error *err);

/* The jobs that the selection's lines name. */
int jobs_named(struct job_set *set, const struct selection *selection, struct error *err);

/* The jobs that were on a line's host at its time, give or take `slack` microseconds. */
int jobs_running(struct job_set *set, const struct selection *selection, int64_t slack,
		 struct error *err);

/* The other jobs that shared a node with this one while it ran, with the lines that name them. */
int jobs_beside(struct job_set *set, const struct job *job, struct error *err);

/* For the joins. The first comes before the others, and leaves the set empty. */
void join_begin(struct job_set *set);
/* Adds lines to the job whose last row this is. Two threads may work on different pages. */
void join_add(struct job_set *set, size_t page, uint32_t row, uint64_t lines);
/* Whether an attempt in the page may have run at one of these merged times, which have host 0. */
bool page_may_run(const struct job_page *page, const struct host_intervals *times);
