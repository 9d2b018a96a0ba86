/* What a set of jobs did over time, in equal steps, and why those that still wait do so. */
#pragma once

#include "fs/views/time_axis.h"
#include "job_table/job_set.h"

enum activity_series {
	/* How many on average within the step. */
	ACTIVE_CPUS, /* allocated to runs that did not fail */
	FAILING_CPUS,
	ACTIVE_GPUS,
	FAILING_GPUS,
	WAITING_JOBS,
	/* How many ended in the step. */
	ENDED_WELL,
	ENDED_FAILED,
	ENDED_OTHERWISE,
	ACTIVITY_SERIES
};

enum { ACTIVITY_STEPS = 96 };

struct waiting_reason {
	uint32_t text; /* in `reasons` */
	uint64_t jobs;
	int64_t oldest; /* the earliest time of submission, or TIME_NONE */
};

/* Zero is empty. */
struct job_activity {
	struct interval period; /* in which the jobs waited or ran; or TIME_NONE */
	struct time_axis edges; /* of the steps; none without a period */
	double series[ACTIVITY_SERIES][ACTIVITY_STEPS];
	struct interner reasons;
	VEC(struct waiting_reason) waiting; /* most jobs first */
};

void job_activity_release(struct job_activity *activity);
int job_activity_run(struct job_activity *activity, const struct job_set *set, struct error *err);
