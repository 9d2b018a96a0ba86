/*
 * fs/views/job_sets/ has the directory `jobs/`, which stands for a set of jobs: all of them in the
 * root, and those that a selection's lines name below one. Its keys add to the node's filter
 * (keys/key.h), and its files are the rows of `job_set_entries` in jobs.c. Each calls
 * node_job_set(), and reads the table of jobs (job_table/table.h) through that.
 */
#pragma once

#include "fs/views/jobs/set_rows.h"
#include "job_table/usage.h"

extern const struct node_type job_set_dir, job_set_summary_file, job_set_count_file;
extern const struct node_type job_set_table_file, job_set_attempts_file, job_set_per_dir;

/* Fills `out`, which starts as zero, with the jobs that the node stands for. */
int node_job_set(const struct node *node, enum table_depth depth, struct job_set *out,
		 struct error *err);
