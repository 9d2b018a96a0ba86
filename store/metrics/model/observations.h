/* The rows that have a model's target, kept in a spool so that they can be read again. */
#pragma once

#include "base/spool.h"
#include "metrics/model/plan.h"

enum { HELD_OUT_EVERY = 5 };

static inline bool is_held_out(uint64_t row)
{
	return row % HELD_OUT_EVERY == 0;
}

/* Zero is empty. */
struct observations {
	struct spool spool;
	size_t columns;        /* as in the plan */
	struct interner texts; /* of labels */
	uint64_t rows;         /* with those in which the target is missing */
	uint64_t training, held_out, runs;
};

void observations_release(struct observations *o);
int observations_gather(struct observations *o, const struct snapshot *snapshot,
			const struct model_plan *plan, struct error *err);

/* Adds a row as observations_each() gives it, for a sample of other observations. */
int observations_add(struct observations *o, uint64_t row, const double *values, struct error *err);

/* `row` counts from 1. `values` has one for each column, NaN where there is none. */
typedef int observe_fn(uint64_t row, const double *values, void *context, struct error *err);
int observations_each(const struct observations *o, observe_fn *visit, void *context,
		      struct error *err);
