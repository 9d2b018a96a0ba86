/* A selection is a query's answer in one snapshot: shared, immutable, and small in memory. */
#pragma once

#include "base/spool.h"
#include "query/query.h"

/* The selected lines of one segment. The totals run from the start of the selection. */
struct span {
	const struct segment *segment;
	uint64_t lines_end, bytes_end;
	uint64_t runs_end; /* in the spool */
	uint64_t digest;   /* of the lines up to here, by lines_digest() */
	uint64_t layout;   /* and of the segments that they are in */
};

struct selection {
	struct shared shared;
	const struct snapshot *snapshot;
	VEC(struct span) spans; /* none is empty */
	struct spool runs;
	struct span total;   /* the last span, or zero */
	int64_t reread_time; /* the latest of its lines */
	int64_t loss_time;   /* of the latest batch that killed a line which matches */
};

/*
 * Held for the caller. `earlier`, if not NULL, is the same query's answer in an older snapshot,
 * and saves looking at its segments again. Can be cancelled.
 */
int selection_run(const struct query *query, const struct snapshot *snapshot,
		  const struct selection *earlier, struct selection **out, struct error *err);

/* For making one by hand: an empty one, and then some lines of the scan's segment at a time. */
struct selection *selection_new(const struct snapshot *snapshot);
int selection_add_span(struct selection *selection, struct scan *scan, const struct lineset *set,
		       struct error *err);

/* The totals before a span. */
static inline struct span selection_before(const struct selection *selection, size_t span)
{
	return span ? selection->spans.at[span - 1] : (struct span){ 0 };
}

/* Turns the scan to a span's segment and gives its lines. Can be cancelled. */
int selection_span(const struct selection *selection, size_t span, struct scan *scan,
		   struct lineset *set, struct error *err);

/* For many lookups in any order, on one thread. Set `selection`; the rest starts as zero. */
struct selection_probe {
	const struct selection *selection;
	struct probed_span **slots;
};

void selection_probe_release(struct selection_probe *probe);
/* How many of these lines are selected. */
int selection_probe_count(struct selection_probe *probe, struct line_range lines,
			  struct error *err);

size_t selection_cost(const struct selection *selection);
