/*
 * store/formats/jobs has the readers of what schedulers record about jobs. A reader finds a record
 * in a window of lines, fills a `struct job_facts` from its fields, and emits that as a claim
 * (facts/job/claim.h): what this one record says of one job. Readers never combine records;
 * store/jobs does that when a job is looked up. PBS, LSF and Grid Engine are here, Slurm is in
 * slurm/ and sacct/, and mentions/ makes claims of log lines that name a job.
 *
 * This file has what the readers of accounting files share.
 */
#pragma once

#include "formats/jobs/emit.h"

/* Lines `first` to `last` of a window as one text, with the LFs between them. */
struct slice accounting_lines(const struct window *window, size_t first, size_t last);

/*
 * A probe: sure if `fits` takes the first line that is not blank or a comment, or most of the first
 * lines.
 */
int accounting_probe(struct slice head, bool (*fits)(struct slice line));

/* A whole number, perhaps negative, small enough to be scaled to microseconds; or JOB_UNKNOWN. */
int64_t accounting_integer(struct slice text);
/* Seconds with or without a fraction, in microseconds; or JOB_UNKNOWN. */
int64_t accounting_micros(struct slice text);
/* Seconds, milliseconds or microseconds since 1970, in microseconds. 0 is JOB_UNKNOWN. */
int64_t accounting_epoch(struct slice text);
/* [[HH:]MM:]SS in seconds; or JOB_UNKNOWN. */
int64_t accounting_duration(struct slice text);

/* Sets the exit code and, if it is a shell's 128 + N, also the signal. */
void accounting_set_exit(struct job_facts *facts, int64_t code);

/* Whether both are known and `used` has reached a limit that is not 0. */
static inline bool accounting_reached(int64_t used, int64_t limit)
{
	return limit > 0 && used >= limit;
}

/* What a scheduler's number for the end of a job means. */
struct outcome {
	int code;
	enum job_state state;
	const char *reason;
};

/* Sets state and reason from a table that ends with a NULL reason. False if no row has the code. */
bool accounting_set_outcome(struct job_facts *facts, const struct outcome *table, int64_t code);

/* open() for a reader whose state is only a pointer to its file. free() closes it. */
void *accounting_open(struct slice head, const struct file_info *file);
