/* Sums up sorted samples into figures, for derived.c alone. */
#pragma once

#include "base/sorter.h"
#include "metrics/derived.h"
#include "metrics/derived_formulas.h"
#include "metrics/derived_pairs.h"

/* A variant is a PMU with modifiers. The first has neither. */
enum { MAX_VARIANTS = 16 };

struct variant {
	struct buf labels;
	uint64_t pmu; /* a hash of its name */
	bool modified;
};

/* What the whole stream held. */
struct input_census {
	bool usable[TERM_COUNT];
	struct variant variants[MAX_VARIANTS];
	size_t variant_count;
};

/* In the sorter of figures, this is followed by the labels. */
struct summed_figure {
	size_t formula;
	double value, total;
	struct spread repeats;
};

/* Reads all of `parts`, and adds to `figures` with keys in the order to show them. */
int sum_parts(struct sorter *parts, const struct input_census *census, bool by_variant,
	      struct sorter *figures, struct monitor_holes *holes, struct error *err);
