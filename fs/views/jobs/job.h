/*
 * The views of jobs. by-job/ID finds the job (jobs/job.h) and calls job_enter(), which makes the
 * directory a selection of the lines that name the job, with the rows of `job_entries` in job.c as
 * further files. It and everything in it have the job as their `data`. tables.c writes the job's
 * record, why.c its cause (jobs/why/verdict.h), counters.c its metrics, and summary.c a little of
 * each. listing.h has the tables of several jobs, and ownership.h says which user may read the
 * directory.
 */
#pragma once

#include "fs/views/selection.h"
#include "jobs/job.h"

extern const struct node_type job_dir;
extern const struct node_type job_table_file, job_nodes_file, job_steps_file, job_attempts_file;

/*
 * Makes `child` the job's directory, within the selection `outer`. It takes over the caller's hold
 * on the job.
 */
void job_enter(struct node *child, const struct query *outer, struct job *job);
