#include "facts/job/state.h"

#include "base/alloc.h"

static const struct {
	const char *name, *code;
	enum job_state state;
} words[] = {
	{ "PENDING", "PD", STATE_PENDING },
	{ "CONFIGURING", "CF", STATE_CONFIGURING },
	{ "RUNNING", "R", STATE_RUNNING },
	{ "SUSPENDED", "S", STATE_SUSPENDED },
	{ "COMPLETING", "CG", STATE_COMPLETING },
	{ "REQUEUED", "RQ", STATE_REQUEUED },
	{ "RESIZING", "RS", STATE_RESIZING },
	{ "SPECIAL_EXIT", "SE", STATE_SPECIAL_EXIT },
	{ "PREEMPTED", "PR", STATE_PREEMPTED },
	{ "BOOT_FAIL", "BF", STATE_BOOT_FAIL },
	{ "NODE_FAIL", "NF", STATE_NODE_FAIL },
	{ "COMPLETED", "CD", STATE_COMPLETED },
	{ "REVOKED", "RV", STATE_REVOKED },
	{ "CANCELLED", "CA", STATE_CANCELLED },
	{ "DEADLINE", "DL", STATE_DEADLINE },
	{ "TIMEOUT", "TO", STATE_TIMEOUT },
	{ "FAILED", "F", STATE_FAILED },
	{ "OUT_OF_MEMORY", "OOM", STATE_OUT_OF_MEMORY },
	/* Flags that Slurm prints in place of the state. */
	{ "EXPEDITING", "EXPEDITING", STATE_PENDING },
	{ "REQUEUE_HOLD", "RH", STATE_PENDING },
	{ "REQUEUE_FED", "RF", STATE_PENDING },
	{ "RESV_DEL_HOLD", "RD", STATE_PENDING },
	{ "SIGNALING", "SI", STATE_RUNNING },
	{ "STAGE_OUT", "SO", STATE_COMPLETING },
	{ "STOPPED", "ST", STATE_SUSPENDED },
};

const char *state_name(enum job_state state)
{
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (words[i].state == state)
			return words[i].name;
	return "";
}

enum job_state state_from_word(struct slice word)
{
	enum { SHORTEST_START = 4 };
	enum job_state started = STATE_UNKNOWN;
	int starts = 0;

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (!word.len || to_lower(*word.ptr) != to_lower(*words[i].name))
			continue;

		struct slice name = slice_of(words[i].name);

		if (slice_eq_nocase(word, name) || slice_eq(word, slice_of(words[i].code)))
			return words[i].state;
		if (word.len >= SHORTEST_START && slice_starts(name, word)) {
			starts += words[i].state != started;
			started = words[i].state;
		}
	}
	return starts == 1 ? started : STATE_UNKNOWN;
}
