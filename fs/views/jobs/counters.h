/* A job's counters. */
#pragma once

#include "fs/views/jobs/job.h"

extern const struct node_type job_metrics_file, job_compare_dir;

/* Gives -ENOENT if the job has none. */
int job_enter_counters(const struct node *dir, struct node *child, struct error *err);

/* For `summary`: appends its leading derived metrics and counters, if it has any. */
int job_headlines(const struct node *node, struct buf *derived, struct buf *counters,
		  struct error *err);
