/* How run time changes with a label, such as the number of threads. */
#pragma once

#include "metrics/value_key.h"

enum { MOST_SCALING_POINTS = 1000 }; /* the runs are read again for each */

/* A label's value as an amount, such as of threads; NaN unless it is a number above 0. */
double scaling_amount(struct slice value);

struct scaling_point {
	struct slice value;
	double amount; /* the value as a number above 0, or NaN */
	uint64_t runs;
	struct number runtime;
	double stddev, speedup, efficiency; /* against the first point; each may be NaN */
};

/* Zero is empty. */
struct scaling_curve {
	struct interner values;
	VEC(struct scaling_point) points; /* in order of value; only those that have a run time */
};

void scaling_release(struct scaling_curve *s);
int scaling_measure(struct scaling_curve *s, struct value_scope scope, struct slice label,
		    struct error *err);
