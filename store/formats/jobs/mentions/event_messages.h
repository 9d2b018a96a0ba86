/* What Slurm's messages say happened to a job. */
#pragma once

#include "formats/jobs/emit.h"

/* The reason of a job that no node could run. That ends it only if it was being submitted. */
#define REASON_UNRUNNABLE "BadConstraints"

/*
 * Reads the words before and after a job's id. Returns CLAIM_MENTION if they tell no event. Adds to
 * `facts`, whose texts then point into `after`.
 */
enum claim_kind event_message_read(struct slice before, struct slice after, int64_t time,
				   struct job_facts *facts);

static inline bool is_unrunnable(const struct job_facts *facts)
{
	return slice_eq(facts->texts[JOB_REASON], S(REASON_UNRUNNABLE));
}
