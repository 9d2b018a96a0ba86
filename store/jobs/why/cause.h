/*
 * The cause of a job's end as one word, for tables and keys. It is the one that `why` explains;
 * verdict.h says how it is found, and has the line that shows it.
 */
#pragma once

#include "jobs/job.h"

enum cause {
	CAUSE_UNKNOWN,
	CAUSE_NONE,
	CAUSE_PENDING,
	CAUSE_RUNNING,
	/* The scheduler or a person ended it, with no earlier fatal error. */
	CAUSE_TIME_LIMIT,
	CAUSE_CANCELLED,
	CAUSE_PREEMPTED,
	CAUSE_DEPENDENCY,
	CAUSE_REJECTED,
	/* A node failed it. */
	CAUSE_NODE_FAILURE,
	CAUSE_LAUNCH,
	CAUSE_GPU_FAULT,
	/* Its programs failed. */
	CAUSE_MEMORY,
	CAUSE_GPU_MEMORY,
	CAUSE_GPU_ERROR,
	CAUSE_COLLECTIVE_TIMEOUT,
	CAUSE_NETWORK,
	CAUSE_STORAGE,
	CAUSE_MISSING_SOFTWARE,
	CAUSE_MISSING_FILE,
	CAUSE_PERMISSION,
	CAUSE_LICENCE,
	CAUSE_BAD_CONFIG,
	CAUSE_NUMERICAL,
	CAUSE_CRASH,
	CAUSE_PROGRAM_ERROR,
	CAUSE_COUNT
};

/* Such as "gpu-memory". */
const char *cause_name(enum cause cause);
/* "it ran out of GPU memory", and what to try. Either may be NULL. */
const char *cause_words(enum cause cause);
const char *cause_advice(enum cause cause);
/* CAUSE_COUNT if no cause has this name. */
enum cause cause_named(struct slice name);

struct job_cause {
	enum cause cause;
	/* The node that failed, or that ran the process which failed first. Empty if not known. */
	struct slice host;
};

/* Set `snapshot`; the rest starts as zero. It serves one thread, for any number of jobs. */
struct cause_finder {
	const struct snapshot *snapshot;
	struct evidence *evidence;
};

void cause_finder_release(struct cause_finder *finder);

/*
 * Of the job's last attempt, or of the one attempt that it stands for. A whole array has
 * CAUSE_UNKNOWN: ask for its parts. `out->host` lasts until the next call, or as long as the job if
 * that is shorter. Nothing is read for a job that has no output and whose state says it all.
 */
int job_cause(struct cause_finder *finder, const struct job *job, struct job_cause *out,
	      struct error *err);
/* The same for one attempt of a whole job, counted from 0. */
int attempt_cause(struct cause_finder *finder, const struct job *job, uint32_t attempt,
		  struct job_cause *out, struct error *err);
