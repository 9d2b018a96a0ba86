/* The terms that a model adds up, and their values in a row. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_COLUMN SIZE_MAX

enum { MOST_SETTINGS = 4, SIXTHS = 6 };

/* p^(sixths / 6) * log2(p)^logs, where p is a setting such as the number of threads. */
struct term_factor {
	size_t column;
	int sixths, logs;
};

/*
 * counter / divisor, or the square root of that, times frequency^power, times the factors. A column
 * may be NO_COLUMN, which is 1.
 */
struct model_term {
	size_t counter, divisor, frequency;
	int power;
	bool root;
	double limit; /* if above 0: past it, counter / divisor grows only as its logarithm */
	struct term_factor factors[MOST_SETTINGS];
	size_t factor_count;
	double coefficient;
	double share; /* of the sum of the predictions for the training rows */
};

#define CONSTANT_TERM ((struct model_term){ NO_COLUMN, NO_COLUMN, NO_COLUMN })

static inline double signed_root(double value)
{
	return copysign(sqrt(fabs(value)), value);
}

double factor_value(struct term_factor factor, double setting);
enum term_reach { AS_WRITTEN, WITHIN_LIMITS };

/* Without the coefficient. `row` has a value for each column. NaN if a divisor is not above 0. */
double term_in_row(const struct model_term *term, const double *row, enum term_reach reach);
/* The same, as written, in many rows that are stored by column and have divisors above 0. */
void term_in_columns(const struct model_term *term, const double *const *columns, size_t rows,
		     double *out);
