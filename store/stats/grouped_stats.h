/*
 * store/stats sums things up by group, exactly and in bounded memory. It knows nothing of where the
 * numbers come from, so it serves lines, jobs and counters alike.
 *
 * Add each number under its group's name, and then read the groups with grouped_stats_next(). The
 * numbers are piled up in memory (number_pile.h), which gives each group's distribution
 * (distribution.h). If they outgrow the memory, each pile goes to a temporary file and the piles
 * are merged. fs/views/groups.h makes a table or a picture of the result.
 */
#pragma once

#include "base/error.h"
#include "stats/distribution.h"

enum group_order {
	GROUPS_BY_COUNT, /* the largest first, and equal ones by name */
	GROUPS_BY_NAME,  /* as put_name_key() has it: 2 before 10, and cn2 before cn10 */
};

#define GROUPED_STATS_MEMORY ((size_t)64 << 20)

/* It serves one thread at a time. */
struct grouped_stats *grouped_stats_new(enum group_order order, size_t memory);
void grouped_stats_free(struct grouped_stats *stats);
DEFINE_AUTO(struct grouped_stats, grouped_stats_free);

/* The empty name is for numbers that belong to no group. Many at once are quicker. */
int grouped_stats_add(struct grouped_stats *stats, struct slice name, const struct number *numbers,
		      size_t count, struct error *err);

/* 1 and the next group, whose name is valid until the next call; 0 at the end. Can be cancelled. */
int grouped_stats_next(struct grouped_stats *stats, struct slice *name, struct distribution *out,
		       struct error *err);
