/* The axis of values in a chart. */
#pragma once

#include "base/decimal.h"

/* Round values from `low` to `high`. */
struct plot_scale {
	double low, high, step;
};

/* A scale that includes 0 and both values. */
struct plot_scale plot_scale_of(double least, double most);
/* Where a value lies along it, from 0 to 1. */
double plot_scale_share(const struct plot_scale *scale, double value);
size_t plot_scale_steps(const struct plot_scale *scale);
double plot_real(struct number n);
/* The value at a step, from 0 to plot_scale_steps(). */
double plot_scale_tick(const struct plot_scale *scale, size_t step);
