/* Makes one segment of several that follow each other. */
#pragma once

#include "db/build/builder.h"

/*
 * A fact may speak of lines before its own. When some of those are dropped, this may write another
 * value to `out` and return true. kept[n] counts the lines before line n that stay.
 */
typedef bool fact_fitter(enum fact_table table, struct slice key, struct slice value, uint32_t line,
			 const uint32_t *kept, struct buf *out);

struct merge_plan {
	const struct snapshot *snapshot;
	size_t first, end; /* among its segments */
	fact_fitter *fit;  /* if set, dead lines are dropped, and at least one line is not dead */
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
