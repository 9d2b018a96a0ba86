/* How run time changes with a label, such as the number of threads, at each other setting. */
#pragma once

#include "metrics/spread.h"
#include "metrics/sweep.h"

struct scaling_point {
	struct slice settings, value; /* points with equal settings (sweep.h) make a curve */
	double amount;                /* the value as a number above 0, or NaN */
	struct spread runtime;
	double speedup, efficiency; /* against the first point of its curve; each may be NaN */
};

/* Zero is empty. */
struct scaling_curves {
	struct interner texts;
	VEC(struct scaling_point) points; /* by curve, then by value; those that have a run time */
	size_t curves;
};

void scaling_release(struct scaling_curves *s);
int scaling_measure(struct scaling_curves *s, struct value_scope scope, struct slice label,
		    struct error *err);
