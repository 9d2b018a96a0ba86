/* A job's directory. It and everything in it have the job as their `data`. */
#pragma once

#include "fs/views/selection.h"
#include "jobs/job.h"

extern const struct node_type job_dir;
extern const struct node_type job_table_file, job_nodes_file, job_steps_file, job_attempts_file;

/* Makes `child` the job's directory, within the selection `outer`. Takes over the hold on the job.
 */
void job_enter(struct node *child, const struct query *outer, struct job *job);
