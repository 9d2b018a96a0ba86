/*
 * Values as by-name shows them: in base units, with PMU and modifiers as labels, and a cumulative
 * counter's increases in place of its readings.
 */
#pragma once

#include "metrics/derived_values.h"
#include "metrics/names.h"

/*
 * In the order of their lines; increases come last, by series and time. A value's metric has the
 * name as written, and the base unit.
 */
int named_values_each(const struct snapshot *snapshot, const struct named_run *run,
		      value_visitor *visit, void *context, struct error *err);

/* The increases of a run's cumulative counters, with names and units as written. */
int run_increases_each(const struct snapshot *snapshot, const struct run *run, value_visitor *visit,
		       void *context, struct error *err);

/* The readings that one run has of a cumulative counter on a known host, at known times. */
struct series_span {
	struct slice series; /* the same in every run */
	int64_t first, last;
	struct number reading; /* the last */
};

typedef int series_span_visitor(const struct series_span *span, void *context, struct error *err);

int named_spans_each(const struct snapshot *snapshot, const struct named_run *run,
		     series_span_visitor *visit, void *context, struct error *err);

/* False for a label that changes along a series, such as `interval`. */
bool label_tells_series(struct slice name);

/* Statistics for each base unit, in order of appearance. Zero is empty. */
struct unit_stats {
	struct interner units;
	VEC(struct stats) stats;
};

void unit_stats_release(struct unit_stats *t);
#define AUTO_UNIT_STATS AUTO(unit_stats_release) struct unit_stats

/* Adds a run. Its values are read only if its stored statistics will not do. */
int unit_stats_add(struct unit_stats *t, const struct snapshot *snapshot,
		   const struct named_run *run, struct error *err);
/* The index of the unit that all numbers have; INTERN_NONE if there are several, or no numbers. */
uint32_t unit_stats_sole(const struct unit_stats *t);
