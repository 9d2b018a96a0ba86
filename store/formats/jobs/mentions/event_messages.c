#include "formats/jobs/mentions/event_messages.h"

/*
 * `before` ends where the id's keyword starts, and `after` starts where the id ends. In `after`:
 *   %n nodes   %p partition   %c CPUs   %x exit code   %s signal   %k who cancels   %u owner
 *   %f the node that failed   %w any word   %* anything, up to the rest of the pattern
 *   %@ nothing: it was submitted now   %! nothing: it was launched now
 * The first row that fits counts.
 */
static const struct event_message {
	const char *before, *after;
	enum claim_kind kind;
	enum job_state state;
	const char *reason;
} event_messages[] = {
	{ "job_complete: ", " done", CLAIM_ENDED },
	{ "job_complete: ", " WEXITSTATUS %x", CLAIM_ENDED, STATE_FAILED },
	/* These two are no signals, but the low bits of "no status" and "out of memory". */
	{ "job_complete: ", " WTERMSIG 126", CLAIM_ENDED },
	{ "job_complete: ", " WTERMSIG 125", CLAIM_ENDED, STATE_OUT_OF_MEMORY },
	{ "job_complete: ", " WTERMSIG %s", CLAIM_ENDED, STATE_FAILED },
	{ "job_complete: ", " WIFEXITED 1 WEXITSTATUS %x", CLAIM_ENDED, STATE_FAILED },
	{ "job_complete: ", " OOM failure", CLAIM_ENDED, STATE_OUT_OF_MEMORY },
	{ "", " cancelled %w interactive user", CLAIM_ENDED, STATE_CANCELLED },
	{ "", " cancelled %w node failure", CLAIM_ENDED, STATE_NODE_FAIL },

	{ "submit_batch_job: ", " InitPrio=", CLAIM_SUBMITTED },
	{ "submit_batch_job: ", " usec=", CLAIM_SUBMITTED },
	{ "submit_batch_job ", " usec=", CLAIM_SUBMITTED },
	{ "submit_batch_het_job: ", " usec=", CLAIM_SUBMITTED },
	{ "submit_batch_pack_job: ", " usec=", CLAIM_SUBMITTED },
	{ "allocate_resources ", " NodeList=(null)", CLAIM_SUBMITTED },
	{ "allocate_resources ", " NodeList= ", CLAIM_SUBMITTED },
	{ "allocate_resources ", " NodeList=%n%@", CLAIM_STARTED },

	{ "Allocate ", " NodeList=%n #CPUs=%c Partition=%p", CLAIM_STARTED },
	{ "Allocate ", " NodeList=%n #CPUs=%c", CLAIM_STARTED },
	{ "Allocate ", " NodeList=%n", CLAIM_STARTED },
	{ "Started ", " in %p on %n", CLAIM_STARTED },
	{ "Started ", " on %n", CLAIM_STARTED },
	{ "Launching batch ", " for UID %u%!", CLAIM_MENTION },

	{ "REQUEST_KILL_JOB ", " uid %k", CLAIM_KILL_ASKED },
	{ "REQUEST_KILL_JOB RPC for ", " from uid", CLAIM_KILL_REFUSED },
	{ "JOB_CANCEL RPC for ", " from uid", CLAIM_KILL_REFUSED },
	{ "job_str_signal(3): invalid ", "", CLAIM_KILL_REFUSED },
	{ "", " sig=%w returned", CLAIM_KILL_REFUSED },
	{ "", " sig %w returned", CLAIM_KILL_REFUSED },
	{ " 9 of running ", " successful", CLAIM_ENDED, STATE_CANCELLED },
	{ " of pending ", " successful", CLAIM_ENDED, STATE_CANCELLED },
	{ " of configuring ", " successful", CLAIM_ENDED, STATE_CANCELLED },
	{ " of requeuing ", " successful", CLAIM_ENDED, STATE_CANCELLED },
	{ " 9 of suspended ", " successful", CLAIM_ENDED, STATE_CANCELLED },
	{ "", " is cancelled on sibling ", CLAIM_ENDED, STATE_CANCELLED },
	{ "Cancelling aborted hetjob submit: ", "", CLAIM_ENDED, STATE_CANCELLED },
	{ " of running ", " successful", CLAIM_KILL_REFUSED }, /* it was another signal */

	{ "Time limit exhausted for ", "", CLAIM_ENDED, STATE_TIMEOUT },
	{ "nactivity time limit reached for ", "", CLAIM_ENDED, STATE_TIMEOUT, "InactiveLimit" },
	{ "Reservation ended for ", "", CLAIM_ENDED, STATE_TIMEOUT },
	{ "", " timed out, the job is at or exceeds ", CLAIM_ENDED, STATE_TIMEOUT },
	{ "", " timed out, assoc ", CLAIM_ENDED, STATE_TIMEOUT },
	{ "", " with %w %w exceeded deadline", CLAIM_ENDED, STATE_DEADLINE },
	{ "Killing ", " on failed node", CLAIM_ENDED, STATE_NODE_FAIL },
	{ "Killing ", " on DOWN node %f", CLAIM_ENDED, STATE_NODE_FAIL },
	{ "Killing ", " on defunct partition", CLAIM_ENDED, STATE_NODE_FAIL, REASON_NO_PARTITION },
	{ "Batch ", " missing from batch node %f", CLAIM_ENDED, STATE_NODE_FAIL },
	{ " has vanished, killing ", "", CLAIM_ENDED, STATE_NODE_FAIL },
	{ "Aborting ", " due to change in socket/core", CLAIM_ENDED, STATE_NODE_FAIL },
	{ "Aborting ", " due to use of %w GRES", CLAIM_ENDED, STATE_NODE_FAIL },
	{ "Script for ", " lost", CLAIM_ENDED, STATE_FAILED, "SystemFailure" },
	{ "", " will be killed due to system error", CLAIM_ENDED, STATE_FAILED, "SystemFailure" },
	{ "Incomplete hetjob being aborted ", "", CLAIM_ENDED, STATE_FAILED, "SystemFailure" },
	{ ") of ", ". Aborting and removing job", CLAIM_ENDED, STATE_FAILED, "SystemFailure" },
	{ "Invalid HetJob component ", " HetJobIdSet=", CLAIM_ENDED, STATE_FAILED,
	  "SystemFailure" },
	{ "", " has invalid het_job_id_set", CLAIM_ENDED, STATE_FAILED, "SystemFailure" },
	{ "can't be satisfied, cancelling ", "", CLAIM_ENDED, STATE_CANCELLED,
	  "DependencyNeverSatisfied" },
	{ "No nodes satisfy ", " requirements", CLAIM_ENDED, STATE_FAILED, REASON_UNRUNNABLE },
	{ "No nodes satisfy requirements for ", "", CLAIM_ENDED, STATE_FAILED, REASON_UNRUNNABLE },
	{ "", " never runnable", CLAIM_ENDED, STATE_FAILED, REASON_UNRUNNABLE },

	{ "preempted ", " has been requeued", CLAIM_REQUEUED, STATE_PREEMPTED },
	{ "preempted ", " has been killed", CLAIM_ENDED, STATE_PREEMPTED },
	{ "preempted ", " had to be killed", CLAIM_ENDED, STATE_PREEMPTED },
	{ "requeue job ", " due to failure of node", CLAIM_REQUEUED, STATE_NODE_FAIL },
	{ "requeue ", " due to failure of node", CLAIM_REQUEUED, STATE_NODE_FAIL },
	{ "requeue ", " due to node failure", CLAIM_REQUEUED, STATE_NODE_FAIL },
	{ "Requeue job ", " due to node failure", CLAIM_REQUEUED, STATE_NODE_FAIL },
	{ "Requeue het job leader ", " due to node failure", CLAIM_REQUEUED, STATE_NODE_FAIL },
	{ "Deallocate ", " due to hetjob start failure", CLAIM_REQUEUED, STATE_REQUEUED },
	{ "requeue ", " due to preemption", CLAIM_REQUEUED, STATE_PREEMPTED },
	{ "requeue ", " per user/system request", CLAIM_REQUEUED, STATE_REQUEUED },
	{ "Requeuing ", "", CLAIM_REQUEUED, STATE_REQUEUED },

	{ "*** ", "%* DUE TO TIME LIMIT", CLAIM_ENDED, STATE_TIMEOUT },
	{ "*** ", "%* DUE TO NODE", CLAIM_ENDED, STATE_NODE_FAIL },
	{ "*** ", "%* DUE TO PREEMPTION", CLAIM_ENDED, STATE_PREEMPTED },
	{ "*** ", "%* DUE TO JOB REQUEUE", CLAIM_REQUEUED, STATE_REQUEUED },
	{ "*** ", "%* CANCELLED AT %w ***", CLAIM_ENDED, STATE_CANCELLED },
	{ "*** ", "%* CANCELLED AT %w DUE to SIGNAL", CLAIM_ENDED, STATE_CANCELLED },
};

static bool take_word(struct slice *in, struct slice *word)
{
	*word = slice_take_until_space(in);
	return word->len;
}

static bool take_number(struct slice *in, int64_t *value)
{
	uint64_t number;

	if (!slice_take_u64(in, &number) || number > UINT32_MAX)
		return false;
	*value = (int64_t)number;
	return true;
}

static bool take_field(char field, struct slice *in, int64_t time, struct job_facts *facts)
{
	struct slice ignored;

	switch (field) {
	case 'n':
		return take_word(in, &facts->texts[JOB_NODES]);
	case 'p':
		return take_word(in, &facts->texts[JOB_PARTITION]);
	case 'c':
		return take_number(in, &facts->numbers[JOB_CPUS]);
	case 'x':
		return take_number(in, &facts->numbers[JOB_EXIT_CODE]);
	case 's':
		return take_number(in, &facts->numbers[JOB_SIGNAL]);
	case 'k':
		return take_number(in, &facts->numbers[JOB_CANCELLED_BY]);
	case 'u':
		return take_number(in, &facts->numbers[JOB_UID]);
	case 'f':
		return take_word(in, &facts->texts[JOB_FAILED_NODE]);
	case '!':
		facts->numbers[JOB_START] = time;
		return true;
	case '@':
		facts->numbers[JOB_SUBMIT] = time;
		return true;
	default:
		return take_word(in, &ignored);
	}
}

static bool fits(const char *pattern, struct slice in, int64_t time, struct job_facts *facts)
{
	while (*pattern) {
		bool skips = pattern[0] == '%' && pattern[1] == '*';

		if (skips) {
			pattern += 2;

			const char *at =
				slice_find(in, (struct slice){ pattern, strcspn(pattern, "%") });

			if (!at)
				return false;
			in = slice_between(at, slice_end(in));
		} else if (*pattern == '%') {
			if (!take_field(pattern[1], &in, time, facts))
				return false;
			pattern += 2;
		} else if (!slice_skip(&in, (struct slice){ pattern++, 1 })) {
			return false;
		}
	}
	return true;
}

/* Up to version 17 an id is followed by ` State=0x8004 NodeCnt=1`. Returns that state if final. */
static enum job_state take_old_state(struct slice *after)
{
	static const enum job_state by_digit[10] = {
		[4] = STATE_CANCELLED, [6] = STATE_TIMEOUT,   [7] = STATE_NODE_FAIL,
		[8] = STATE_PREEMPTED, [9] = STATE_BOOT_FAIL,
	};
	struct slice bits;
	struct slice count;

	if (!slice_skip(after, S(" State=0x")) || !take_word(after, &bits))
		return STATE_UNKNOWN;
	if (slice_skip(after, S(" NodeCnt=")))
		take_word(after, &count);

	char last = bits.ptr[bits.len - 1];

	return is_digit(last) ? by_digit[last - '0'] : STATE_UNKNOWN;
}

enum claim_kind event_message_read(struct slice before, struct slice after, int64_t time,
				   struct job_facts *facts)
{
	enum job_state stated = take_old_state(&after);

	for (const struct event_message *row = event_messages;
	     row < event_messages + COUNT_OF(event_messages); row++) {
		if (!slice_ends(before, slice_of(row->before)))
			continue;

		struct job_facts read = *facts;

		if (!fits(row->after, after, time, &read))
			continue;
		read.state = read.numbers[JOB_EXIT_CODE] ? row->state : STATE_COMPLETED;
		if (stated && row->kind == CLAIM_ENDED)
			read.state = stated;
		if (row->reason)
			read.texts[JOB_REASON] = slice_of(row->reason);
		*facts = read;
		return row->kind;
	}
	return CLAIM_MENTION;
}
