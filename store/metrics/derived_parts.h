/*
 * Hands derived_sums.c the sorted parts of samples, and looks a few ahead to tell a monitor's usual
 * pause between readings from a hole, in which it was not running and of which nothing is known.
 */
#pragma once

#include "base/sorter.h"
#include "metrics/derived_pairs.h"

enum { QUEUED_PARTS = 64, NEIGHBOUR_GAPS = 4 };

struct sample_part {
	size_t shared;    /* how many depths it has in common with the part before it */
	struct buf group; /* its name, if that is none */
	struct part_head head;
	VEC(struct input_reading) readings;
};

/* A pair of the sorter (derived_pairs.h). */
struct sorted_pair {
	struct slice lane;
	struct sample_order order;
	struct slice value;
	size_t shared; /* depths, with the lane of the pair before it */
};

/* Set `sorted`; the rest starts as zero. */
struct part_queue {
	struct sorter *sorted;
	struct sorted_pair next; /* if it has a value */
	bool ended;
	/* A copy of the pair whose later samples are being handed out, and the rest of them. */
	struct buf stretch;
	struct sample_order stretch_order;
	struct slice later;
	struct buf lane;            /* of the latest part, */
	struct sample_order latest; /* and its order */
	struct sample_part ring[QUEUED_PARTS];
	size_t taken, filled;          /* since the start */
	double recent[NEIGHBOUR_GAPS]; /* of the lane's gaps, in seconds */
	size_t gaps;
};

void part_queue_release(struct part_queue *q);
/* 1 and the next part, or 0 at the end. It stays valid during one further call. */
int part_queue_next(struct part_queue *q, const struct sample_part **out, struct error *err);

static inline void part_queue_start_lane(struct part_queue *q)
{
	q->gaps = 0;
}

/* Call it once for each gap of a lane. It ends at `part`, which is still valid. */
bool part_queue_is_hole(struct part_queue *q, const struct sample_part *part, double seconds);
