/* One thread's sums for the values of a key, and each group's waits. Private to job_table/. */
#pragma once

#include "job_table/usage.h"

#define NO_GROUP UINT32_MAX

/* Zero is empty, and takes all values. */
struct usage_groups {
	/* To bound the memory, it takes only the values whose hash, modulo `rounds`, is `round`. */
	uint32_t round, rounds;
	struct interner values;
	VEC(struct usage_group {
		uint64_t sums[USAGE_SUMS];
		uint64_t last_job; /* that was counted */
		VEC(uint32_t) waits;
	}) list;
	size_t waits;
};

void usage_groups_release(struct usage_groups *groups);
/* The value's place in `list`, or NO_GROUP if it is left to another round. */
uint32_t usage_group_of(struct usage_groups *groups, struct slice value);
/* About how much memory they hold. */
size_t usage_groups_cost(const struct usage_groups *groups);

void usage_groups_merge(struct usage_groups *into, const struct usage_groups *from);
/* Works out the quantiles of each group's waits, and adds the groups to `out`. */
void usage_groups_finish(struct usage_groups *groups, struct usages *out);
