/*
 * The columns of the table of jobs. A row is one attempt, and a job's rows follow each other, so
 * its last row is what `job.tsv` shows. A job of which no attempt is known has one row too.
 */
#pragma once

#include "jobs/lines.h"

enum job_column {
	/* Texts. An empty one is not known. */
	TABLE_SUFFIX, /* what follows the number in the job's name under by-job: _7, @alpha */
	TABLE_NAME,
	TABLE_USER,
	TABLE_ACCOUNT,
	TABLE_PARTITION,
	TABLE_QOS,
	TABLE_CLUSTER,
	TABLE_NODES,
	TABLE_REASON, /* that a job which waits gives for it */
	TABLE_CAUSE_HOST,
	TABLE_TEXTS,

	/* Numbers, or JOB_UNKNOWN. Times are in microseconds and durations in seconds. */
	TABLE_NUMBER = TABLE_TEXTS,
	TABLE_EARLIER, /* how many rows of the job come before this one */
	TABLE_FLAGS,   /* enum row_flags */
	TABLE_STATE,
	TABLE_CAUSE,
	TABLE_SUBMIT,
	TABLE_START,
	TABLE_END,
	TABLE_HEARD, /* without an end: the last time that anything was said of the attempt */
	TABLE_ELAPSED,
	TABLE_LIMIT,
	TABLE_NODE_COUNT,
	TABLE_CPUS,
	TABLE_GPUS,
	TABLE_CPU_TIME, /* used, in microseconds */
	TABLE_MEM_EFF,  /* these two in parts of WHOLE_SHARE */
	TABLE_GPU_UTIL,
	TABLE_ENERGY, /* joules */
	TABLE_BATCH,  /* the job's batch_time */
	TABLE_LINES,  /* the lines that name the job, in its last row: see row_lines() */
	TABLE_COLUMNS
};

enum { WHOLE_SHARE = 10000 };

/*
 * part / whole in parts of WHOLE_SHARE. JOB_UNKNOWN if either is negative or unknown, or the whole
 * is 0.
 */
static inline int64_t share_of(double part, double whole)
{
	return part >= 0 && whole > 0 ? (int64_t)MIN(part * WHOLE_SHARE / whole + 0.5, 1e18)
				      : JOB_UNKNOWN;
}

enum row_flags {
	ROW_IS_LAST = 1,
	ROW_IS_ATTEMPT = 2, /* or else only the job's id is known */
	/*
	 * The job only sums up others, as PBS's record of an array does. It is in no set of jobs.
	 */
	ROW_IS_PARENT = 4,
	ROW_RAN = 8, /* a job that was cancelled as it waited may have a start all the same */
	ROW_IS_USERS_OWN = 16, /* its user may read it on a shared mount */
};

/* A set of columns. */
#define COLUMN(column) ((uint64_t)1 << (column))
#define ALL_COLUMNS (COLUMN(TABLE_COLUMNS) - 1)

/* One row on its way into a page. It borrows its texts and lines. */
struct job_row {
	struct slice texts[TABLE_TEXTS];
	int64_t numbers[TABLE_COLUMNS];
	const struct line_range *lines;
	size_t line_ranges;
};
