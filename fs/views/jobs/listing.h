/* Tables and listings of the jobs that are joined with a selection or another job. */
#pragma once

#include "fs/views/keys/key.h"

extern const struct node_type jobs_named_file, jobs_running_file, job_neighbours_file;

/* A key's list(): the jobs that the directory's lines name, or their values for the key. */
int jobs_list(const struct node *dir, struct rendering *rendering, struct error *err);
int job_values_list(const struct node *dir, struct rendering *rendering, struct error *err);
