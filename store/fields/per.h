/* Groups the lines of a selection by a field or a builtin_key. Each call can be cancelled. */
#pragma once

#include "fields/builtin_keys.h"
#include "fields/reader.h"
#include "query/selection.h"
#include "stats/grouped_stats.h"
#include "stats/tally.h"

/* A line is in the group of each value that it has, and in none if it lacks the field. */
struct per_key {
	const struct builtin_key *key;
	struct slice field; /* if there is no key */
};

/* Counts the lines of each group. Those by FIELD_NAMES get no times. */
int per_count_lines(const struct selection *selection, struct per_key by, struct tally *out,
		    struct error *err);

/* Adds the numbers of a field to their lines' groups. Its other values are passed over. */
int per_add_numbers(const struct selection *selection, struct per_key by, struct slice field,
		    struct grouped_stats *out, struct error *err);

/*
 * Picks a few thousand lines from all over the selection, or all if it has no more. The result is
 * held for the caller.
 */
int per_sample(const struct selection *selection, struct selection **out, struct error *err);
