/* The observations that one fit may see, or an even sample of them, in memory and without gaps. */
#pragma once

#include "metrics/model/observations.h"

enum { MOST_TRAINING_ROWS = 8000 };

/* Whether a fit may see a row. */
struct row_test {
	bool (*passes)(const void *context, uint64_t row, const double *values);
	const void *context;
};

/* Zero is empty. */
struct training_rows {
	double **columns; /* for each of the plan's, `count` values, or NULL if it was left out */
	size_t column_count;
	uint64_t *numbers; /* of the rows */
	size_t count;
	uint64_t available; /* how many passed the test */
	uint64_t sampled;   /* how many were taken, before those with gaps were dropped */
	size_t sparse;      /* inputs left out for their gaps */
};

void training_rows_release(struct training_rows *r);
size_t training_rows_cost(const struct training_rows *r);
/* Takes the target, the inputs, and the column `program`, which may be NO_COLUMN or have gaps. */
int training_rows_take(struct training_rows *r, const struct observations *o,
		       const struct model_plan *plan, size_t program, struct row_test test,
		       struct error *err);
