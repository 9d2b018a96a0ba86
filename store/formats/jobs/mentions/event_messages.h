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

/* The reason of a job whose partition was removed. It fails if it ran, and else is cancelled. */
#define REASON_NO_PARTITION "PartitionDown"

/* slurmd has launched the job's script. That is no event, but stands in for an unlogged start. */
static inline bool is_launch(const struct claim *claim)
{
	return claim->kind == CLAIM_MENTION && claim->facts->numbers[JOB_START] != JOB_UNKNOWN;
}

static inline bool is_unrunnable(const struct job_facts *facts)
{
	return slice_eq(facts->texts[JOB_REASON], S(REASON_UNRUNNABLE));
}
