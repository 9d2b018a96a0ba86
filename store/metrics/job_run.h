/*
 * A job's counters as a run: those in its own files, those that give its id, and those that were
 * measured on its nodes while it ran and give no id.
 */
#pragma once

#include "jobs/job.h"
#include "metrics/run.h"

/* Gives -ENOENT if it has none. Reads only the index. */
int job_check_run(const struct snapshot *snapshot, const struct job *job, struct error *err);
/* Replaces `out`, which starts as zero, or gives -ENOENT. */
int job_run(const struct snapshot *snapshot, const struct job *job, struct run *out,
	    struct error *err);
