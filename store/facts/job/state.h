/* The states of jobs and steps, in Slurm's words. Their numbers are stored. */
#pragma once

#include "base/slice.h"

enum job_state {
	STATE_UNKNOWN,
	STATE_PENDING,
	STATE_CONFIGURING,
	STATE_RUNNING,
	STATE_SUSPENDED,
	STATE_COMPLETING,
	/* The attempt is over, and another may follow. */
	STATE_REQUEUED,
	STATE_RESIZING,
	STATE_SPECIAL_EXIT,
	STATE_PREEMPTED,
	STATE_BOOT_FAIL,
	STATE_NODE_FAIL,
	/* The job is over. */
	STATE_COMPLETED,
	STATE_REVOKED,
	STATE_CANCELLED,
	STATE_DEADLINE,
	STATE_TIMEOUT,
	STATE_FAILED,
	STATE_OUT_OF_MEMORY,
	STATE_COUNT
};

static inline bool state_is_finished(enum job_state state)
{
	return state >= STATE_REQUEUED;
}

static inline bool state_may_run_again(enum job_state state)
{
	return state >= STATE_REQUEUED && state < STATE_COMPLETED;
}

/* Empty for STATE_UNKNOWN. */
const char *state_name(enum job_state state);
/* A name in any case, squeue's code for it (CD), or a start that only one state has (OUT_OF_ME). */
enum job_state state_from_word(struct slice word);
