/* Makes one segment of several that follow each other. Dead lines stay, with their facts. */
#pragma once

#include "db/build/builder.h"

struct merge_plan {
	const struct snapshot *snapshot;
	size_t first, end;    /* among its segments */
	uint64_t most_stored; /* bytes that merge_reach() takes together; 0 for as many as it can */
};

/*
 * Where the longest run of segments ends that starts at plan->first, stops by plan->end and fits
 * into one. It has at least the first.
 */
size_t merge_reach(const struct merge_plan *plan);

/* Merges the plan's segments. `out` is as from builder_finish(), but lacks only its id. */
int merge_segments(const struct merge_plan *plan, struct builder *builder,
		   struct chunk_writer **out, struct error *err);
