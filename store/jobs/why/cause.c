#include "jobs/why/cause.h"

#include "jobs/why/verdict.h"

/* `words` are for a cause that a job's output shows. `advice` follows "Try". */
static const struct {
	const char *name, *words, *advice;
} causes[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = { "unknown" },
	[CAUSE_NONE] = { "none" },
	[CAUSE_PENDING] = { "pending" },
	[CAUSE_RUNNING] = { "running" },
	[CAUSE_TIME_LIMIT] = { "time-limit", "it ran out of time" },
	[CAUSE_CANCELLED] = { "cancelled" },
	[CAUSE_PREEMPTED] = { "preempted", NULL,
			      "--requeue with checkpoints, or a QOS that is not preempted" },
	[CAUSE_DEPENDENCY] = { "dependency", NULL, "the `why` of the job that it waited for" },
	[CAUSE_REJECTED] = { "rejected", NULL,
			     "comparing its request with what sinfo lists for the partition" },
	[CAUSE_NODE_FAILURE] = { "node-failure", NULL,
				 "running it again; nothing points to the job itself" },
	[CAUSE_LAUNCH] = { "launch", "its tasks could not be launched",
			   "running it again, and looking at slurmd's log on that node" },
	[CAUSE_GPU_FAULT] = { "gpu-fault", "a GPU had a hardware fault",
			      "running it again on other nodes, and having that GPU checked" },
	[CAUSE_MEMORY] = { "memory", "it ran out of memory",
			   "asking for more memory, or running fewer tasks on each node" },
	[CAUSE_GPU_MEMORY] = { "gpu-memory", "it ran out of GPU memory",
			       "a smaller batch or model for each GPU, or GPUs with more memory" },
	[CAUSE_GPU_ERROR] = { "gpu-error", "a call to the GPU failed",
			      "checking that the GPUs and driver suit the program; "
			      "CUDA_LAUNCH_BLOCKING=1 finds the call" },
	[CAUSE_COLLECTIVE_TIMEOUT] = { "collective-timeout", "a collective or barrier timed out",
				       "finding the rank that never got there: it hung, or took "
				       "another path in the code" },
	[CAUSE_NETWORK] = { "network", "a network connection failed",
			    "checking the address, port and interface that it names, and then "
			    "other nodes" },
	[CAUSE_STORAGE] = { "storage", "storage failed or was full",
			    "checking the quota, free space and health of that filesystem" },
	[CAUSE_MISSING_SOFTWARE] = { "missing-software",
				     "a command, module, package or library is missing",
				     "loading or installing it in the job's script, as a node may "
				     "lack what a login shell has" },
	[CAUSE_MISSING_FILE] = { "missing-file", "a file is missing",
				 "checking the path from the job's working directory, on its "
				 "node" },
	[CAUSE_PERMISSION] = { "permission", "it was denied permission",
			       "checking the owner and mode of that path and of the directories "
			       "above it" },
	[CAUSE_LICENCE] = { "licence", "it got no licence",
			    "checking the licence and its server; --licenses makes a job wait for "
			    "a free one" },
	[CAUSE_BAD_CONFIG] = { "bad-config",
			       "its arguments, settings or layout of tasks were refused",
			       "correcting what the message names" },
	[CAUSE_NUMERICAL] = { "numerical", "its computation broke down numerically",
			      "checking the input, and then a smaller step or other settings of "
			      "the solver" },
	[CAUSE_CRASH] = { "crash", "a program crashed",
			  "a build with -g under a debugger or a sanitizer, on a node of the same "
			  "kind" },
	[CAUSE_PROGRAM_ERROR] = { "program-error", "a program stopped with an error",
				  "reading the output around that line, which says where in the "
				  "program it arose" },
};

const char *cause_words(enum cause cause)
{
	return causes[cause].words;
}

const char *cause_advice(enum cause cause)
{
	return causes[cause].advice;
}

const char *cause_name(enum cause cause)
{
	return causes[cause].name;
}

enum cause cause_named(struct slice name)
{
	enum cause cause = 0;

	while (cause < CAUSE_COUNT && !slice_eq(name, slice_of(causes[cause].name)))
		cause++;
	return cause;
}

void cause_finder_release(struct cause_finder *finder)
{
	if (finder->evidence)
		evidence_release(finder->evidence);
	free(TAKE(finder->evidence));
}

static struct evidence *evidence_of(struct cause_finder *finder)
{
	if (!finder->evidence) {
		finder->evidence = NEW(struct evidence);
		finder->evidence->scan.snapshot = finder->snapshot;
	}
	return finder->evidence;
}

int attempt_cause(struct cause_finder *finder, const struct job *job, uint32_t attempt,
		  struct job_cause *out, struct error *err)
{
	AUTO_VERDICT v = { .is_brief = true };

	*out = (struct job_cause){ CAUSE_UNKNOWN };
	if (job->group)
		return 0;
	evidence_forget(evidence_of(finder));
	TRY(job_explain(finder->evidence, job, attempt, &v, err));
	*out = v.root;
	return 0;
}

int job_cause(struct cause_finder *finder, const struct job *job, struct job_cause *out,
	      struct error *err)
{
	if (job->whole)
		return attempt_cause(finder, job->whole, job->only_attempt - 1, out, err);
	return attempt_cause(finder, job, (uint32_t)MAX(job->attempts.len, 1) - 1, out, err);
}
