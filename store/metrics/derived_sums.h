/* Sums up sorted samples into figures, for derived.c alone. */
#pragma once

#include "base/sorter.h"
#include "base/wire.h"
#include "metrics/derived.h"
#include "metrics/derived_formulas.h"

/*
 * A key has a text for each depth. The parts of a group run one after another and side by side in
 * turn, which decides whether their times add up. Time stamps may show that they did not run side
 * by side after all (time_cover.h).
 */
enum depth {
	DEPTH_GROUP,  /* the labels of the figures */
	DEPTH_CASE,   /* in turn: jobs, programs */
	DEPTH_REPEAT, /* averaged */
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
	float share;  /* as in struct value; the value has been multiplied by it */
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

/* In the sorter of figures, this is followed by the labels. */
struct summed_figure {
	size_t formula;
	double value, total;
	struct spread repeats;
};

/* Reads all of `parts`, and adds to `figures` with keys in the order to show them. */
int sum_parts(struct sorter *parts, const struct input_census *census, bool by_variant,
	      struct sorter *figures, struct monitor_holes *holes, struct error *err);
