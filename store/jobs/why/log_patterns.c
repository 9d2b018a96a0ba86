#include "jobs/why/log_patterns.h"

#include "base/alloc.h"

/* The first row that fits decides. */
static const struct {
	enum log_pattern pattern;
	unsigned origins;
	const char *text;
	const char *also; /* if not NULL, the line must hold this too */
} log_patterns[] = {
	{ PATTERN_TIME_LIMIT, FROM_LOG, "DUE TO TIME LIMIT" },
	{ PATTERN_TIME_LIMIT, FROM_LOG, "Time limit exhausted" },
	{ PATTERN_TIME_LIMIT, FROM_LOG, "job killed: walltime" },
	{ PATTERN_GROUP_LIMIT, FROM_LOG, " timed out, ", "at or exceeds" },
	{ PATTERN_RESERVATION_END, FROM_LOG, "Reservation ended for " },
	{ PATTERN_INACTIVE, FROM_LOG, "nactivity time limit reached" },
	{ PATTERN_DEADLINE, FROM_LOG, "deadline" },
	{ PATTERN_NODE_MEMORY, FROM_LOG, "global_oom" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "exceeded memory limit" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "exceeded virtual memory limit" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "Exceeded job memory limit" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "Exceeded step memory limit" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "oom-kill event" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "oom_kill event" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "job killed: mem" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "oom-kill:" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "Memory cgroup out of memory" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "killed as a result of limit" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "OOM failure" },
	{ PATTERN_NODE_MEMORY, FROM_LOG, "Out of memory: Kill" },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "on failed node " },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "due to failure of node " },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "on DOWN node " },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "missing from batch node " },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "Node failure on " },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "DUE TO NODE FAILURE" },
	{ PATTERN_PREEMPTED, FROM_LOG, "DUE TO PREEMPTION" },
	{ PATTERN_PREEMPTED, FROM_LOG, "preempted" },
	{ PATTERN_REQUEUE_REQUEST, FROM_LOG, "DUE TO JOB REQUEUE" },
	{ PATTERN_REQUEUED, FROM_LOG, "Requeuing " },
	{ PATTERN_KILL_REQUEST, FROM_LOG, "REQUEST_KILL_JOB" },
	{ PATTERN_CANCELLED, FROM_LOG, " CANCELLED AT ", "*** JOB " },
	{ PATTERN_DEPENDENCY, FROM_LOG, "dependency can't be satisfied" },
	{ PATTERN_DEPENDENCY, FROM_LOG, "DependencyNeverSatisfied" },
	{ PATTERN_REJECTED, FROM_LOG, "No nodes satisfy" },
	{ PATTERN_REJECTED, FROM_LOG, "never runnable" },
	{ PATTERN_HELD, FROM_LOG, "InitPrio=0 " },
	{ PATTERN_OWNER, FROM_LOG, " for UID ", "Launching batch job" },
	{ PATTERN_BAD_OUTPUT, FROM_LOG, "Could not open stdout file " },
	{ PATTERN_BAD_OUTPUT, FROM_LOG, "Could not open stderr file " },
	{ PATTERN_LAUNCH_FAILURE, FROM_LOG, "Could not open stdin file " },
	{ PATTERN_LAUNCH_FAILURE, FROM_LOG, "IO setup failed" },
	{ PATTERN_LAUNCH_FAILURE, FROM_LOG, "rolog failed" },
	{ PATTERN_LAUNCH_FAILURE, FROM_LOG, "rolog launch failure" },
	{ PATTERN_LAUNCH_FAILURE, FROM_LOG, "launch failed" },
	{ PATTERN_LAUNCH_FAILURE, FROM_LOG, "lurmd error running JobId=" },
	{ PATTERN_SIGNAL, FROM_LOG, "died by signal: " },

	/* node_clues.c finds these lines by their tokens, so a new row may need one there. */
	{ PATTERN_NODE_REASON, FROM_CONTROLLER, " reason set to: " },
	{ PATTERN_NODE_REASON, FROM_CONTROLLER, " with reason:", "Setting node " },
	{ PATTERN_NOT_RESPONDING, FROM_CONTROLLER, " not responding" },
	{ PATTERN_REBOOTED, FROM_CONTROLLER, " unexpectedly rebooted" },
};

enum log_pattern log_pattern_of(struct slice text, enum line_author origin, struct slice *mark)
{
	for (size_t i = 0; i < COUNT_OF(log_patterns); i++) {
		if (!(log_patterns[i].origins & origin))
			continue;

		struct slice wanted = slice_of(log_patterns[i].text);
		const char *at = slice_find(text, wanted);

		if (at &&
		    (!log_patterns[i].also || slice_find(text, slice_of(log_patterns[i].also)))) {
			*mark = (struct slice){ at, wanted.len };
			return log_patterns[i].pattern;
		}
	}
	*mark = slice_head(text, 0);
	return PATTERN_NONE;
}

/* What follows the first `marker`; nothing if there is none. */
static struct slice text_after(struct slice text, const char *marker)
{
	const char *at = slice_find(text, slice_of(marker));

	return at ? slice_between(at + strlen(marker), slice_end(text)) : (struct slice){ 0 };
}

struct slice word_after(struct slice text, const char *marker)
{
	struct slice rest = text_after(text, marker);
	struct slice word;

	slice_cut(&rest, ' ', &word);
	return word;
}

bool number_after(struct slice text, const char *marker, uint64_t *number)
{
	struct slice rest = text_after(text, marker);

	return slice_take_u64(&rest, number);
}

/* The step daemon starts its lines with [21.0] or [21.batch]; dmesg's [21.123456] is a time. */
static bool is_step_suffix(struct slice rest)
{
	struct slice step;

	return slice_skip(&rest, S(".")) && slice_cut(&rest, ']', &step) && step.len &&
	       (is_letter(*step.ptr) || (step.len < 6 && slice_is_u64(step)));
}

bool names_other_job(struct slice text, uint64_t id, uint64_t raw_id)
{
	static const char *const markers[] = { "JobId=", "JobID=", "StepId=", "jobid ", "job_",
					       "job ",   "Job ",   "JOB ",    "STEP ",  "[" };

	for (size_t i = 0; i < COUNT_OF(markers); i++) {
		for (struct slice rest = text; (rest = text_after(rest, markers[i])).len;) {
			uint64_t number;

			if (slice_take_u64(&rest, &number) && number != id && number != raw_id &&
			    (*markers[i] != '[' || is_step_suffix(rest)))
				return true;
		}
	}
	return false;
}
