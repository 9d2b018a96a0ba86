/* A job's counters. */
#pragma once

#include "fs/views/jobs/job.h"

extern const struct node_type job_metrics_file;

/* Gives -ENOENT if the job has none. */
int job_enter_counters(const struct node *dir, struct node *child, struct error *err);
