/* Deals the values of a label into folds, so that all rows with one value are in the same fold. */
#pragma once

#include <math.h>

#include "base/slice.h"

enum { LISTED_VALUES = 64 };

/* The first values to appear, in that order. NaN, for rows without the label, is one of them. */
struct value_folds {
	double values[LISTED_VALUES];
	size_t count;
};

/* `count` if it is not listed. */
static inline size_t value_place(const struct value_folds *f, double value)
{
	size_t i = 0;

	if (isnan(value))
		while (i < f->count && !isnan(f->values[i]))
			i++;
	else
		while (i < f->count && f->values[i] != value)
			i++;
	return i;
}

static inline void value_folds_add(struct value_folds *f, double value)
{
	if (f->count < LISTED_VALUES && value_place(f, value) == f->count)
		f->values[f->count++] = value;
}

/* The listed values are dealt in turn, and any others by their hash. */
static inline size_t value_fold(const struct value_folds *f, double value, size_t folds)
{
	size_t place = value_place(f, value);

	if (place < f->count)
		return place % folds;
	value = isnan(value) ? INFINITY : value + 0.0;
	return slice_hash((struct slice){ (const char *)&value, sizeof(value) }, 0) % folds;
}
