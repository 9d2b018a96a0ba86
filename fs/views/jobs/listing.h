/* Tables and listings of the jobs that are joined with a selection or another job. */
#pragma once

#include "fs/views/selection.h"
#include "jobs/joins.h"

extern const struct node_type jobs_named_file, jobs_running_file, job_neighbours_file;

/* jobs_named() for the directory's selection. */
int node_jobs(const struct node *dir, match_visitor *visit, void *context, struct error *err);

/* Lists those jobs. */
int jobs_list(const struct node *dir, struct rendering *rendering, struct error *err);
