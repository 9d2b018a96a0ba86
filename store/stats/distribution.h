/*
 * What some numbers amount to. All but the standard deviation is worked out in decimal, so it has
 * no error of binary rounding.
 *
 * A quantile q lies at position q * (count - 1) among the sorted numbers, counted from 0, and
 * between two of them it is interpolated. R, NumPy and SQL's percentile_cont do the same.
 */
#pragma once

#include "base/decimal.h"

enum quantile { Q_MIN, Q_25, Q_MEDIAN, Q_75, Q_95, Q_MAX, QUANTILE_COUNT };

struct distribution {
	uint64_t count;
	struct number quantiles[QUANTILE_COUNT];
	struct number sum, avg;
	double stddev; /* of a sample, so divided by count - 1; NAN for one number */
};

/*
 * Works out a distribution from numbers that come in rising order. Set `result.count`; the rest
 * starts as zero.
 */
struct rising_numbers {
	struct distribution result;
	uint64_t seen;
	enum quantile next;     /* the first quantile that is not known yet */
	uint64_t next_position; /* the position of the last number that it needs */
	struct number previous;
	long double above_least; /* the sum of their distances from the least, and of the squares */
	long double squares;
	int32_t unit_exponent; /* of the last such distance */
	long double unit;
};

void rising_add(struct rising_numbers *r, struct number n, uint64_t times);
/* After all `count` were added. */
const struct distribution *rising_finish(struct rising_numbers *r);

/* The quick way, for numbers that are integers of up to 18 digits times one power of ten. */
void distribution_of_integers(const int64_t *values, size_t count, int32_t exponent,
			      struct distribution *out);

void put_distribution(struct buf *out, const struct distribution *d);
void get_distribution(struct wire *in, struct distribution *d);
