/*
 * The inside of a derivation, for the files that feed it. derived.c takes one value at a time.
 * derived_table.c takes a long table by rows, and needs to look up each column's metric only once.
 */
#pragma once

#include "metrics/catalogue.h"
#include "metrics/derived_keys.h"
#include "metrics/derived_missing.h"
#include "metrics/derived_sums.h"

enum { TERMS_OF_METRIC = 3 };

/* What the formulas make of a metric. */
struct metric_use {
	struct quantity quantity; /* only its scale */
	uint8_t terms[TERMS_OF_METRIC];
	uint8_t term_count, variant;
	bool cumulative;
	uint8_t column; /* among those of a table that are used */
	uint32_t next;  /* the metric that came after it last */
};

struct derivation {
	struct interner metrics;
	VEC(struct metric_use) uses; /* one for each */
	uint32_t latest_use;
	struct term_history histories[TERM_COUNT];
	struct input_census census;
	struct sample_placer placer;
	bool has_sample; /* the placer holds one, to which further values may belong */
	VEC(struct input_reading) readings; /* of that sample */
	bool had_intervals;
	struct buf scratch;
	struct part_writer parts;
	struct monitor_holes holes;
	struct sorter *figures;
};

/* Valid until the next call. */
const struct metric_use *derivation_use(struct derivation *d, struct metric metric);

/* A number in its base unit; or NaN, and why it is missing. */
struct real_cell {
	double real, share;
	struct slice reason;
};

/* What a reading has for such a number. */
static inline double usable_real(double real)
{
	return real >= 0 && isfinite(real) ? real : NAN;
}

/* Ends the sample before it. */
int derivation_start_sample(struct derivation *d, const struct value *value, struct error *err);
void derivation_add_cell(struct derivation *d, const struct metric_use *use,
			 const struct real_cell *cell);
int derivation_end_sample(struct derivation *d, struct error *err);
/* The same, but its parts go to `visit` in place of the sorter. */
int derivation_hand_over(struct derivation *d, part_visitor *visit, void *context,
			 struct error *err);
