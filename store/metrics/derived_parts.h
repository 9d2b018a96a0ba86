/*
 * Hands derived_sums.c the sorted parts of samples, and looks a few ahead to tell a monitor's usual
 * pause between readings from a hole, in which it was not running and of which nothing is known.
 */
#pragma once

#include "metrics/derived_sums.h"

enum { QUEUED_PARTS = 64, NEIGHBOUR_GAPS = 4 };

struct sample_part {
	struct slice keys[DEPTH_COUNT];
	struct part_head head;
	struct slice readings;
	struct buf bytes; /* that the slices point into */
};

/* Set `sorted`; the rest starts as zero. */
struct part_queue {
	struct sorter *sorted;
	struct sample_part ring[QUEUED_PARTS];
	size_t taken, filled; /* since the start */
	bool ended;
	double recent[NEIGHBOUR_GAPS]; /* of the lane's gaps, in seconds */
	size_t gaps;
};

void part_queue_release(struct part_queue *q);
/* 1 and the next part, or 0 at the end. It stays valid during one further call. */
int part_queue_next(struct part_queue *q, const struct sample_part **out, struct error *err);

/* How many of their keys are equal, from the first. */
size_t parts_share(const struct sample_part *a, const struct sample_part *b);

static inline void part_queue_start_lane(struct part_queue *q)
{
	q->gaps = 0;
}

/* Call it once for each gap of a lane. It ends at `part`, which is still valid. */
bool part_queue_is_hole(struct part_queue *q, const struct sample_part *part, double seconds);
