/* Tells which samples are a job's. Private to metrics/. */
#pragma once

#include "jobs/job.h"
#include "metrics/run.h"

/*
 * Held for the caller, with no ranges if the job has no samples. With `any`, it stops at the first
 * range that it finds.
 */
int job_samples(const struct snapshot *snapshot, const struct job *job, bool any,
		struct run_share **out, struct error *err);
