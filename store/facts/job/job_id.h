/* The ids of jobs, as schedulers write them and as keys. */
#pragma once

#include "base/buf.h"

enum part_kind {
	PART_NONE,      /* 21 */
	PART_TASK,      /* 7_2, and PBS's or LSF's 7[2] */
	PART_COMPONENT, /* 24+1 */
	PART_RANGE,     /* 26_[1-5%2]; with no range, PBS's record of a whole array, 7[] */
};

struct job_id {
	uint64_t number;
	enum part_kind kind;
	uint32_t part;
	struct slice range; /* what stands in the brackets */
};

/* Takes the longest id from the start of `in`, or leaves it alone. A step or server may follow. */
bool job_id_take(struct slice *in, struct job_id *id);
/* Appends the id as sacct prints it. */
void job_id_print(struct buf *out, const struct job_id *id);

/* Keys sort by number, and an array's parts follow its number. */
enum { JOB_NUMBER_BYTES = 8, JOB_KEY_BYTES = 13 };

struct job_key {
	char bytes[JOB_KEY_BYTES];
};

struct job_key job_key_of(const struct job_id *id);
/* The id without the text of its range. */
struct job_id job_key_id(struct slice key);

static inline struct slice job_key_slice(const struct job_key *key)
{
	return (struct slice){ key->bytes, JOB_KEY_BYTES };
}

/* Tasks from `first` to `last` in steps. */
struct task_span {
	uint64_t first, last, step;
};

/* Whether it is a range such as 1-9:2,12%4. Slurm cuts a long one short, as in 1,4,9,1...%4. */
bool task_range_is_valid(struct slice range);
/*
 * Takes the next span of a range. False at its end, and for a span that Slurm may have cut short.
 */
bool task_span_take(struct slice *range, struct task_span *span);
