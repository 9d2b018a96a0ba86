/*
 * Jobs come in the order of their numbers, but their outputs lie user by user. So jobs wait here
 * for their rows, and the causes of many are found in one pass through the store. Private to
 * job_table/.
 */
#pragma once

#include "base/arena.h"
#include "jobs/job.h"
#include "jobs/why/cause.h"

/* Zero is empty. */
struct job_queue {
	VEC(struct queued_job {
		const struct job *job;
		struct job_cause cause; /* of its last attempt */
	}) jobs;
	VEC(struct queued_output {
		uint64_t line; /* of the job's output, or 0 */
		size_t job;
	}) outputs;
	size_t size; /* jobs and their claims */
	bool has_output;
	struct arena hosts;
};

void job_queue_release(struct job_queue *q);
/* Holds the job. Gives whether it is time to find the causes. */
bool job_queue_add(struct job_queue *q, const struct job *job);
int job_queue_find_causes(struct job_queue *q, struct cause_finder *finder, struct error *err);
void job_queue_clear(struct job_queue *q);
