#include "jobs/why/cause.h"

#include <inttypes.h>

#include "jobs/why/verdict.h"

static const char *const names[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = "unknown",
	[CAUSE_NONE] = "none",
	[CAUSE_PENDING] = "pending",
	[CAUSE_RUNNING] = "running",
	[CAUSE_TIME_LIMIT] = "time-limit",
	[CAUSE_CANCELLED] = "cancelled",
	[CAUSE_PREEMPTED] = "preempted",
	[CAUSE_DEPENDENCY] = "dependency",
	[CAUSE_REJECTED] = "rejected",
	[CAUSE_NODE_FAILURE] = "node-failure",
	[CAUSE_LAUNCH] = "launch",
	[CAUSE_GPU_FAULT] = "gpu-fault",
	[CAUSE_MEMORY] = "memory",
	[CAUSE_GPU_MEMORY] = "gpu-memory",
	[CAUSE_GPU_ERROR] = "gpu-error",
	[CAUSE_COLLECTIVE_TIMEOUT] = "collective-timeout",
	[CAUSE_NETWORK] = "network",
	[CAUSE_STORAGE] = "storage",
	[CAUSE_MISSING_SOFTWARE] = "missing-software",
	[CAUSE_MISSING_FILE] = "missing-file",
	[CAUSE_PERMISSION] = "permission",
	[CAUSE_LICENCE] = "licence",
	[CAUSE_BAD_CONFIG] = "bad-config",
	[CAUSE_NUMERICAL] = "numerical",
	[CAUSE_CRASH] = "crash",
	[CAUSE_PROGRAM_ERROR] = "program-error",
};

const char *cause_name(enum cause cause)
{
	return names[cause];
}

enum cause cause_named(struct slice name)
{
	enum cause cause = 0;

	while (cause < CAUSE_COUNT && !slice_eq(name, slice_of(names[cause])))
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

	*out = (struct job_cause){ .line = NO_CAUSE_LINE };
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

int cause_add_origin(struct cause_finder *finder, const struct job_cause *cause, struct buf *out,
		     struct error *err)
{
	struct clue place;

	if (cause->line == NO_CAUSE_LINE)
		return 0;
	TRY(evidence_locate(evidence_of(finder), cause->line, &place, err));
	buf_add(out, place.source);
	buf_printf(out, ":%" PRIu64, place.number);
	return 0;
}
