/*
 * What a whole array or heterogeneous job keeps of its parts. They may be very many, so it has only
 * their keys, their lines and some totals; job_each_part() reads them from the store again.
 */
#pragma once

#include "jobs/job.h"

struct group_part {
	struct job_key key;
	uint32_t incarnation;
	uint64_t raw_id;
};

/* Lines in one segment that claims cover. */
struct claimed_lines {
	uint64_t first;
	uint32_t count;
	enum claim_kind kind; /* CLAIM_OUTPUT, CLAIM_COUNTERS, or CLAIM_MENTION for all others */
};

struct job_group {
	VEC(struct group_part) parts; /* in order of key and incarnation */
	VEC(struct claimed_lines) lines;
	bool heterogeneous;
	bool has_alias; /* the part with the bare number is one of the others, and is not counted */
	/* How many tasks are in each state. A range counts for each task in it. */
	uint64_t tasks[STATE_COUNT];
	double core_seconds; /* that the parts were allocated */
	int64_t earliest;    /* the least job_earliest() of the parts */
};

/* Visits a group's parts in order, or else the job itself. A result other than 0 ends the walk. */
int job_each_part(const struct snapshot *snapshot, const struct job *job, job_visitor *visit,
		  void *context, struct error *err);
/* Whether that walk would come to `part`. */
bool job_has_part(const struct job *job, const struct job *part);

/* PBS's record of a whole array only sums up its tasks. */
static inline bool job_is_parent(const struct job *part)
{
	return part->id.kind == PART_RANGE && !part->id.range.len;
}
