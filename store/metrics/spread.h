/* How much repeated measurements vary, and whether two sets of them differ by more than that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero is empty. */
struct spread {
	uint64_t count;
	double mean;
	double squares; /* of the distances from the mean, summed; NaN if they are not known */
};

void spread_add(struct spread *s, double value);
/* Adds more repeats of the same measurement. */
void spread_merge(struct spread *s, struct spread more);
/* NaN without repeats. */
double spread_variance(struct spread s);
/* Makes `s` that of its sum with another, independent measurement. */
void spread_sum(struct spread *s, struct spread other);

/* A mean of several independent means, such as a build's times at each number of threads. */
struct mean_of_means {
	uint64_t means, repeats;
	double sum;
	double variances;   /* of one repeat of each, summed */
	double errors;      /* likewise the variances of the means */
	double uncertainty; /* of `errors`, as Satterthwaite's formula needs it */
};

void means_add(struct mean_of_means *m, struct spread s);
/* Of one repeat about its own mean; or NaN. */
double means_stddev(const struct mean_of_means *m);
/* The two-sided p of Welch's test, which it is exactly if each has one mean; or NaN. */
double means_welch(const struct mean_of_means *a, const struct mean_of_means *b);
