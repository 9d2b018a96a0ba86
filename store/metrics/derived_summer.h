/*
 * The state in which sorted samples become figures. derived_sample.c turns the readings of one
 * sample into each formula's operands, and adds them to its lane. derived_sums.c merges lanes into
 * steps, steps into hosts and so on, up to the group, whose figures it then gives.
 */
#pragma once

#include <math.h>

#include "metrics/derived_parts.h"
#include "metrics/derived_sums.h"
#include "metrics/time_cover.h"

enum { ALL_VARIANTS = MAX_VARIANTS };

struct sums {
	double a, b;
	double loose_a, loose_b; /* from samples that lack the other, until their step ends */
	uint64_t lanes;          /* not 0 once `a` and `b` hold something */
	bool has_loose_a;
	/* Of the parts with time stamps: their number, and each one's level times its seconds. */
	uint32_t stamped;
	double exposure;
};

/* A formula whose inputs the stream has, for one variant or all. */
struct input_tally {
	const struct formula *formula;
	size_t variant;
	enum depth deepest; /* whose sums it uses */
	struct sums at[DEPTH_COUNT];
	struct spread of_case, of_group; /* the figure in each repeat */
	double total;                    /* of `a` in the group, before repeats are averaged */
};

/* When the parts of one step, host and so on were measured. */
struct depth_times {
	struct time_cover cover;
	uint32_t stamped;
	double longest;
	double pause; /* the longest between two readings */
};

/* One term of the current sample, and of the one before it in its lane. */
struct sum_cell {
	double sum, previous;
	int64_t previous_time;
	uint64_t previous_lane;
	uint32_t count;
	bool cumulative;
};

struct summer {
	const struct input_census *census;
	VEC(struct input_tally) tallies;
	VEC(struct computed_input) computed; /* those whose inputs the stream has */
	struct part_queue queue;
	const struct sample_part *part; /* the sample's last */
	struct depth_times times[DEPTH_COUNT];
	struct monitor_holes holes;
	int64_t hole_end; /* of the lane's latest */
	float shares[MAX_VARIANTS];
	struct part_head head; /* of the sample */
	struct buf group;      /* its name */
	uint64_t group_order;
	uint8_t group_rank;
	uint64_t lane; /* counts them, from 1 */
	int64_t lane_time;
	double step_time;
	size_t step_timed; /* samples with a time; 2 also for one that is not shared */
	struct sum_cell cells[MAX_VARIANTS][TERM_COUNT];
	VEC(struct input_reading) touched;
	bool core[INPUT_COUNT];
	/* Of the sample. Inputs that are not a core's are under the first variant. */
	bool has[MAX_VARIANTS][INPUT_COUNT];
	double inputs[MAX_VARIANTS][INPUT_COUNT];
	double areas[INPUT_COUNT]; /* under a level, since its previous reading */
	double gaps[INPUT_COUNT];
	struct sorter *figures;
	struct buf out_key, out;
};

static inline void add_pair(struct sums *sums, double a, double b)
{
	if (isnan(a) || isnan(b))
		return;
	sums->a += a;
	sums->b += b;
	sums->lanes = 1;
}

/* Chooses the formulas whose inputs the stream has. */
void summer_plan(struct summer *s, bool by_variant);
/* Adds the readings of one part to the sample in hand. */
void summer_take_readings(struct summer *s, const struct sample_part *part);
void summer_end_sample(struct summer *s);
