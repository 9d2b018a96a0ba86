/*
 * Finds the jobs that may have counters, without working out all the others. A job has samples that
 * give its id, that lie in its own files, or that were measured on its nodes while it ran
 * (metrics/job_run.h). The indexes of values tell the ids, the lines and the hours that there are
 * samples for, and the table of jobs tells who has those.
 */
#pragma once

#include "jobs/job.h"

/* As jobs_each(), but it passes over most jobs that have no counters. */
int measured_jobs_each(const struct snapshot *snapshot, job_visitor *visit, void *context,
		       struct error *err);
