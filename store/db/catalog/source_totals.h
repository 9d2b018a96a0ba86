/* What a source's live lines add up to, from the records of its files. */
#pragma once

#include "db/catalog/source.h"
#include "db/segment/line_times.h"

struct source_totals {
	uint64_t lines, untimed; /* `untimed` of them have no time of their own */
	int64_t first, last;     /* or TIME_NONE */
};

/* Set `snapshot`; the rest starts as zero. */
struct source_counter {
	const struct snapshot *snapshot;
	struct line_times *hidden; /* by source: what a union hides, which the records include */
};

void source_counter_release(struct source_counter *counter);
int source_totals(struct source_counter *counter, const struct source *source,
		  struct source_totals *out, struct error *err);
