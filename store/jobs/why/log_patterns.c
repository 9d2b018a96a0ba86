#include "jobs/why/log_patterns.h"

#include "base/alloc.h"

enum { OWN = FROM_LOG | FROM_OUTPUT };

/* The first row that fits decides. */
static const struct {
	enum sign sign;
	unsigned origins;
	const char *text;
	const char *also; /* if not NULL, the line must hold this too */
} signs[] = {
	{ SIGN_TIME_LIMIT, OWN, "DUE TO TIME LIMIT" },
	{ SIGN_TIME_LIMIT, FROM_LOG, "Time limit exhausted" },
	{ SIGN_TIME_LIMIT, OWN, "job killed: walltime" },
	{ SIGN_TIME_LIMIT, FROM_OUTPUT, "TERM_RUNLIMIT" },
	{ SIGN_DEADLINE, FROM_LOG, "deadline" },
	{ SIGN_NODE_MEMORY, FROM_LOG, "global_oom" },
	{ SIGN_OVER_MEMORY, OWN, "exceeded memory limit" },
	{ SIGN_OVER_MEMORY, OWN, "exceeded virtual memory limit" },
	{ SIGN_OVER_MEMORY, OWN, "Exceeded job memory limit" },
	{ SIGN_OVER_MEMORY, OWN, "Exceeded step memory limit" },
	{ SIGN_OVER_MEMORY, OWN, "oom-kill event" },
	{ SIGN_OVER_MEMORY, OWN, "oom_kill event" },
	{ SIGN_OVER_MEMORY, OWN, "job killed: mem" },
	{ SIGN_OVER_MEMORY, FROM_OUTPUT, "TERM_MEMLIMIT" },
	{ SIGN_OVER_MEMORY, FROM_OUTPUT, "Out Of Memory", "srun: " },
	{ SIGN_OVER_MEMORY, FROM_LOG, "oom-kill:" },
	{ SIGN_OVER_MEMORY, FROM_LOG, "Memory cgroup out of memory" },
	{ SIGN_OVER_MEMORY, FROM_LOG, "killed as a result of limit" },
	{ SIGN_OVER_MEMORY, FROM_LOG, "OOM failure" },
	{ SIGN_NODE_MEMORY, FROM_LOG, "Out of memory: Kill" },
	{ SIGN_NODE_FAILURE, FROM_LOG, "on failed node " },
	{ SIGN_NODE_FAILURE, FROM_LOG, "due to failure of node " },
	{ SIGN_NODE_FAILURE, OWN, "Node failure on " },
	{ SIGN_NODE_FAILURE, OWN, "DUE TO NODE FAILURE" },
	{ SIGN_PREEMPTED, OWN, "DUE TO PREEMPTION" },
	{ SIGN_PREEMPTED, FROM_LOG, "preempted" },
	{ SIGN_REQUEUE_REQUEST, OWN, "DUE TO JOB REQUEUE" },
	{ SIGN_REQUEUED, FROM_LOG, "Requeuing " },
	{ SIGN_KILL_REQUEST, FROM_LOG, "REQUEST_KILL_JOB" },
	{ SIGN_CANCELLED, OWN, " CANCELLED AT ", "*** JOB " },
	{ SIGN_DEPENDENCY, FROM_LOG, "dependency can't be satisfied" },
	{ SIGN_DEPENDENCY, FROM_LOG, "DependencyNeverSatisfied" },
	{ SIGN_REJECTED, FROM_LOG, "No nodes satisfy" },
	{ SIGN_REJECTED, FROM_LOG, "never runnable" },
	{ SIGN_HELD, FROM_LOG, "InitPrio=0 " },
	{ SIGN_OWNER, FROM_LOG, " for UID ", "Launching batch job" },
	{ SIGN_BAD_OUTPUT, FROM_LOG, "Could not open stdout file " },
	{ SIGN_BAD_OUTPUT, FROM_LOG, "Could not open stderr file " },
	{ SIGN_LAUNCH_FAILURE, FROM_LOG, "Could not open stdin file " },
	{ SIGN_LAUNCH_FAILURE, FROM_LOG, "IO setup failed" },
	{ SIGN_LAUNCH_FAILURE, FROM_LOG, "rolog failed" },
	{ SIGN_LAUNCH_FAILURE, FROM_LOG, "rolog launch failure" },
	{ SIGN_LAUNCH_FAILURE, FROM_LOG, "launch failed" },
	{ SIGN_SIGNAL, FROM_LOG, "died by signal: " },
	{ SIGN_TASK_EXIT, FROM_OUTPUT, ": task", "srun: error: " },
	{ SIGN_ROUTINE, OWN, "can not load PMIx library" },
	{ SIGN_ROUTINE, OWN, "mpi/pmix", "Cannot create context" },
	{ SIGN_ROUTINE, OWN, "mpi/pmix", "Couldn't load specified plugin" },
	{ SIGN_SRUN, FROM_OUTPUT, "srun: Job step aborted" },
	{ SIGN_SRUN, FROM_OUTPUT, "srun: got SIGCONT" },
	{ SIGN_SRUN, FROM_OUTPUT, "srun: forcing job termination" },
	{ SIGN_SRUN, FROM_OUTPUT, "srun: Terminating " },
	{ SIGN_SRUN, FROM_OUTPUT, " CANCELLED AT ", "*** STEP " },

	{ SIGN_ERROR, FROM_OUTPUT, "out of memory" },
	{ SIGN_GPU_SYMPTOM, FROM_OUTPUT, "CUDA error" },
	{ SIGN_GPU_SYMPTOM, FROM_OUTPUT, "CUDA_ERROR" },
	{ SIGN_GPU_SYMPTOM, FROM_OUTPUT, "cudaError" },
	{ SIGN_GPU_SYMPTOM, FROM_OUTPUT, "uda failure" },
	{ SIGN_GPU_SYMPTOM, FROM_OUTPUT, "unhandled cuda error" },
	{ SIGN_NETWORK_SYMPTOM, FROM_OUTPUT, "NET/IB", "WARN" },
	{ SIGN_NETWORK_SYMPTOM, FROM_OUTPUT, "NCCL error" },
	{ SIGN_NETWORK_SYMPTOM, FROM_OUTPUT, "retry count exceeded" },
	{ SIGN_NETWORK_SYMPTOM, FROM_OUTPUT, "RETRY EXCEEDED" },
	{ SIGN_IO_SYMPTOM, FROM_OUTPUT, "Input/output error" },
	{ SIGN_IO_SYMPTOM, FROM_OUTPUT, "transport endpoint shutdown" },
	{ SIGN_IO_SYMPTOM, FROM_OUTPUT, "Stale file handle" },
	{ SIGN_BUS_ERROR, FROM_OUTPUT, "Bus error" },
	{ SIGN_ERROR, FROM_OUTPUT, "command not found" },
	{ SIGN_ERROR, FROM_OUTPUT, "No such file or directory" },
	{ SIGN_ERROR, FROM_OUTPUT, "Permission denied" },
	{ SIGN_ERROR, FROM_OUTPUT, "No space left on device" },
	{ SIGN_ERROR, FROM_OUTPUT, "Disk quota exceeded" },
	{ SIGN_ERROR, FROM_OUTPUT, "Segmentation fault" },
	{ SIGN_ERROR, FROM_OUTPUT, "Illegal instruction" },
	{ SIGN_ERROR, FROM_OUTPUT, "what():" },
	{ SIGN_ERROR, FROM_OUTPUT, "Assertion", "failed" },

	/* node_clues.c finds these lines by their tokens, so a new row may need one there. */
	{ SIGN_NODE_REASON, FROM_CONTROLLER, " reason set to: " },
	{ SIGN_NODE_REASON, FROM_CONTROLLER, " with reason:", "Setting node " },
	{ SIGN_NOT_RESPONDING, FROM_CONTROLLER, " not responding" },
	{ SIGN_REBOOTED, FROM_CONTROLLER, " unexpectedly rebooted" },
	{ SIGN_PANIC, FROM_NODE, "Kernel panic" },
	{ SIGN_SXID, FROM_NODE, "SXid (" },
	{ SIGN_XID, FROM_NODE, "Xid (", "NVRM" },
	{ SIGN_UNCORRECTED, FROM_NODE, " UE ", "EDAC" },
	{ SIGN_UNCORRECTED, FROM_NODE, "Uncorrected hardware memory error" },
	{ SIGN_UNCORRECTED, FROM_NODE, "hardware memory corruption" },
	{ SIGN_ECC, FROM_NODE, " CE ", "EDAC" },
	{ SIGN_ECC, FROM_NODE, "ECC error" },
	{ SIGN_MACHINE_CHECK, FROM_NODE, "[Hardware Error]" },
	{ SIGN_KERNEL_OOM, FROM_NODE, "ut of memory: Kill" },
	{ SIGN_KERNEL_OOM, FROM_NODE, "oom-kill:" },
	{ SIGN_KERNEL_OOM, FROM_NODE, "killed as a result of limit" },
	{ SIGN_LUSTRE, FROM_NODE, "LustreError" },
	{ SIGN_LUSTRE, FROM_NODE, "LNetError" },
	{ SIGN_LUSTRE, FROM_NODE, "was lost", "Lustre: " },
	{ SIGN_LUSTRE, FROM_NODE, "Request sent has", "Lustre: " },
	{ SIGN_LUSTRE, FROM_NODE, "Timed out tx", "LNet: " },
	{ SIGN_LINK, FROM_NODE, "Link down" },
	{ SIGN_LINK, FROM_NODE, "link down" },
	{ SIGN_LINK, FROM_NODE, "Link Down" },
	{ SIGN_LINK, FROM_NODE, "Link is Down" },
	{ SIGN_LINK, FROM_NODE, "link is down" },
	{ SIGN_LINK, FROM_NODE, "Link DOWN" },
	{ SIGN_LINK, FROM_NODE, "transmit timeout" },
	{ SIGN_LINK, FROM_NODE, "Cable error" },
	{ SIGN_LINK, FROM_NODE, "Cable unplugged" },
	{ SIGN_SHUTDOWN, FROM_NODE, "Slurmd shutdown" },
};

enum sign sign_of(struct slice text, enum line_author origin, struct slice *mark)
{
	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		if (!(signs[i].origins & origin))
			continue;

		struct slice wanted = slice_of(signs[i].text);
		const char *at = slice_find(text, wanted);

		if (at && (!signs[i].also || slice_find(text, slice_of(signs[i].also)))) {
			*mark = (struct slice){ at, wanted.len };
			return signs[i].sign;
		}
	}
	*mark = slice_head(text, 0);
	return SIGN_NONE;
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
