/* The statistics behind models. Matrices are stored row by row. */
#pragma once

#include <stddef.h>

double sum_of(const double *column, size_t rows);
double dot(const double *a, const double *b, size_t rows);

/* The rank of each value, less their mean; ties share theirs. None may be NaN. The caller frees it.
 */
double *ranks_of(const double *x, size_t count);
/* Spearman's correlation of `y` with the values that have these ranks. NaN if either is constant.
 */
double spearman(const double *ranks, const double *y, size_t count);

/*
 * Principal components of the correlation matrix of `width` columns. Gives their variances,
 * largest first, and in row i of `loadings` the ith component. A constant column adds nothing.
 */
void pca(const double *const *columns, size_t width, size_t rows, double *variances,
	 double *loadings);

/* The sums that least squares needs, so that rows are read once however many fits use them. */
struct moments {
	size_t terms;
	double *xx; /* terms by terms; only the lower triangle counts */
	double *xy;
};

/* Some rows: a column for each term, `stride` apart, and the target. */
struct term_values {
	const double *x, *y;
	size_t stride, rows;
};

void moments_init(struct moments *m, size_t terms);
void moments_release(struct moments *m);
void moments_add(struct moments *m, struct term_values values);
void moments_merge(struct moments *m, const struct moments *more);

/*
 * Non-negative least squares, by Lawson and Hanson's method, on the `count` terms listed in `used`.
 * Fills all m->terms coefficients. A term that repeats others gets 0.
 */
void nnls(const struct moments *m, const size_t *used, size_t count, double *coefficients);
