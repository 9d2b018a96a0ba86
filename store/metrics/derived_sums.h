/* Sums up sorted samples into figures, for derived.c alone. */
#pragma once

#include "base/sorter.h"
#include "base/wire.h"
#include "metrics/derived_formulas.h"

/*
 * A key has a text for each depth. The parts of a group run one after another and side by side in
 * turn, which decides whether their times add up.
 */
enum depth {
	DEPTH_GROUP,  /* the labels of the figures */
	DEPTH_CASE,   /* in turn: jobs, programs, trials */
	DEPTH_HOST,   /* side by side */
	DEPTH_STEP,   /* in turn: files, blocks, intervals */
	DEPTH_LANE,   /* side by side: ranks, threads, CPUs, GPUs */
	DEPTH_SAMPLE, /* in turn: regions, launches, rows */
	DEPTH_COUNT,
};

/* A variant is a PMU with modifiers. The first has neither. */
enum { MAX_VARIANTS = 16 };

struct variant {
	struct buf labels;
	uint64_t pmu; /* a hash of its name */
	bool modified;
};

/* The value that goes with a key is a head, then readings. */
struct part_head {
	uint64_t order; /* of arrival */
	int64_t time;
	uint8_t rank;     /* coarser groups have lower ones */
	bool shares_time; /* its time may be that of its whole step */
	bool has_lane;
};

struct input_reading {
	double value; /* NaN if nothing may be derived from it */
	uint8_t term, variant;
	bool cumulative;
};

/* What the whole stream held. */
struct input_census {
	bool usable[TERM_COUNT];
	struct variant variants[MAX_VARIANTS];
	size_t variant_count;
};

enum { RANK_OF_VARIANTS = 4 };

/*
 * Reads all of `parts`. Adds to `figures`, with keys in the order to show them, values that are a
 * formula's index, the bits of a double in 8 bytes, and the labels.
 */
int sum_parts(struct sorter *parts, const struct input_census *census, bool by_variant,
	      struct sorter *figures, struct error *err);
