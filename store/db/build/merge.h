/* Makes one segment of several that follow each other. */
#pragma once

#include "db/build/builder.h"

/*
 * Queues the facts of a segment that loses its dead lines. kept[n] counts the lines before line n
 * that stay, and `first` is the new number of the first. See facts/live_part.h.
 */
typedef int live_fact_copier(const struct snapshot *snapshot, const struct segment *segment,
			     enum fact_table table, const uint32_t *kept, uint32_t first,
			     struct sorter *out, struct error *err);

struct merge_plan {
	const struct snapshot *snapshot;
	size_t first, end; /* among its segments */
	live_fact_copier
		*copy_live; /* if set, dead lines are dropped, and at least one line is not dead */
	struct salvage *salvage; /* if set, only unreadable text is an error */
};

/*
 * Where the longest run of segments ends that starts at plan->first, stops by plan->end and fits
 * into one. It has at least the first.
 */
size_t merge_reach(const struct merge_plan *plan);

/* As builder_finish(). The segment has all but its id. */
int merge_segments(const struct merge_plan *plan, struct builder *builder,
		   struct chunk_writer **out, struct error *err);
