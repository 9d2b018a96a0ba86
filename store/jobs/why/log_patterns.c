#include "jobs/why/log_patterns.h"

#include "base/alloc.h"

enum { OWN = FROM_LOG | FROM_OUTPUT };

/* The first row that fits decides. */
static const struct {
	enum log_pattern pattern;
	unsigned origins;
	const char *text;
	const char *also; /* if not NULL, the line must hold this too */
} log_patterns[] = {
	{ PATTERN_TIME_LIMIT, OWN, "DUE TO TIME LIMIT" },
	{ PATTERN_TIME_LIMIT, FROM_LOG, "Time limit exhausted" },
	{ PATTERN_TIME_LIMIT, OWN, "job killed: walltime" },
	{ PATTERN_TIME_LIMIT, FROM_OUTPUT, "TERM_RUNLIMIT" },
	{ PATTERN_DEADLINE, FROM_LOG, "deadline" },
	{ PATTERN_NODE_MEMORY, FROM_LOG, "global_oom" },
	{ PATTERN_OVER_MEMORY, OWN, "exceeded memory limit" },
	{ PATTERN_OVER_MEMORY, OWN, "exceeded virtual memory limit" },
	{ PATTERN_OVER_MEMORY, OWN, "Exceeded job memory limit" },
	{ PATTERN_OVER_MEMORY, OWN, "Exceeded step memory limit" },
	{ PATTERN_OVER_MEMORY, OWN, "oom-kill event" },
	{ PATTERN_OVER_MEMORY, OWN, "oom_kill event" },
	{ PATTERN_OVER_MEMORY, OWN, "job killed: mem" },
	{ PATTERN_OVER_MEMORY, FROM_OUTPUT, "TERM_MEMLIMIT" },
	{ PATTERN_OVER_MEMORY, FROM_OUTPUT, "Out Of Memory", "srun: " },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "oom-kill:" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "Memory cgroup out of memory" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "killed as a result of limit" },
	{ PATTERN_OVER_MEMORY, FROM_LOG, "OOM failure" },
	{ PATTERN_NODE_MEMORY, FROM_LOG, "Out of memory: Kill" },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "on failed node " },
	{ PATTERN_NODE_FAILURE, FROM_LOG, "due to failure of node " },
	{ PATTERN_NODE_FAILURE, OWN, "Node failure on " },
	{ PATTERN_NODE_FAILURE, OWN, "DUE TO NODE FAILURE" },
	{ PATTERN_PREEMPTED, OWN, "DUE TO PREEMPTION" },
	{ PATTERN_PREEMPTED, FROM_LOG, "preempted" },
	{ PATTERN_REQUEUE_REQUEST, OWN, "DUE TO JOB REQUEUE" },
	{ PATTERN_REQUEUED, FROM_LOG, "Requeuing " },
	{ PATTERN_KILL_REQUEST, FROM_LOG, "REQUEST_KILL_JOB" },
	{ PATTERN_CANCELLED, OWN, " CANCELLED AT ", "*** JOB " },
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
	{ PATTERN_SIGNAL, FROM_LOG, "died by signal: " },
	{ PATTERN_TASK_EXIT, FROM_OUTPUT, ": task", "srun: error: " },
	{ PATTERN_ROUTINE, OWN, "can not load PMIx library" },
	{ PATTERN_ROUTINE, OWN, "mpi/pmix", "Cannot create context" },
	{ PATTERN_ROUTINE, OWN, "mpi/pmix", "Couldn't load specified plugin" },
	{ PATTERN_SRUN, FROM_OUTPUT, "srun: Job step aborted" },
	{ PATTERN_SRUN, FROM_OUTPUT, "srun: got SIGCONT" },
	{ PATTERN_SRUN, FROM_OUTPUT, "srun: forcing job termination" },
	{ PATTERN_SRUN, FROM_OUTPUT, "srun: Terminating " },
	{ PATTERN_SRUN, FROM_OUTPUT, " CANCELLED AT ", "*** STEP " },

	{ PATTERN_ERROR, FROM_OUTPUT, "out of memory" },
	{ PATTERN_GPU_SYMPTOM, FROM_OUTPUT, "CUDA error" },
	{ PATTERN_GPU_SYMPTOM, FROM_OUTPUT, "CUDA_ERROR" },
	{ PATTERN_GPU_SYMPTOM, FROM_OUTPUT, "cudaError" },
	{ PATTERN_GPU_SYMPTOM, FROM_OUTPUT, "uda failure" },
	{ PATTERN_GPU_SYMPTOM, FROM_OUTPUT, "unhandled cuda error" },
	{ PATTERN_NETWORK_SYMPTOM, FROM_OUTPUT, "NET/IB", "WARN" },
	{ PATTERN_NETWORK_SYMPTOM, FROM_OUTPUT, "NCCL error" },
	{ PATTERN_NETWORK_SYMPTOM, FROM_OUTPUT, "retry count exceeded" },
	{ PATTERN_NETWORK_SYMPTOM, FROM_OUTPUT, "RETRY EXCEEDED" },
	{ PATTERN_IO_SYMPTOM, FROM_OUTPUT, "Input/output error" },
	{ PATTERN_IO_SYMPTOM, FROM_OUTPUT, "transport endpoint shutdown" },
	{ PATTERN_IO_SYMPTOM, FROM_OUTPUT, "Stale file handle" },
	{ PATTERN_BUS_ERROR, FROM_OUTPUT, "Bus error" },
	{ PATTERN_ERROR, FROM_OUTPUT, "command not found" },
	{ PATTERN_ERROR, FROM_OUTPUT, "No such file or directory" },
	{ PATTERN_ERROR, FROM_OUTPUT, "Permission denied" },
	{ PATTERN_ERROR, FROM_OUTPUT, "No space left on device" },
	{ PATTERN_ERROR, FROM_OUTPUT, "Disk quota exceeded" },
	{ PATTERN_ERROR, FROM_OUTPUT, "Segmentation fault" },
	{ PATTERN_ERROR, FROM_OUTPUT, "Illegal instruction" },
	{ PATTERN_ERROR, FROM_OUTPUT, "what():" },
	{ PATTERN_ERROR, FROM_OUTPUT, "Assertion", "failed" },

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
	       (is_letter(*step.ptr) || (step.len < 6 && slice_to_u64(step, &(uint64_t){ 0 })));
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
