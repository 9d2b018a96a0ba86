/* A job's counters. */
#pragma once

#include "fs/views/jobs/job.h"

extern const struct node_type job_metrics_file, job_compare_dir;

/* Gives -ENOENT if the job has none. */
int job_enter_counters(const struct node *dir, struct node *child, struct error *err);

/* For a job's summary. Each is empty if there is nothing to say. */
struct job_headlines {
	struct buf counters, derived, idle_gpus, lagging_node;
};

void job_headlines_release(struct job_headlines *h);
int job_headlines(const struct node *node, struct job_headlines *out, struct error *err);
