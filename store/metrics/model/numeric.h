/* The statistics behind models. Matrices are stored row by row. */
#pragma once

#include <stddef.h>

/* Over the pairs that have no NaN; ties share their mean rank. NaN if either side is constant. */
double spearman(const double *x, const double *y, size_t count);

/*
 * Principal components of the correlation matrix of `width` columns. Gives their variances,
 * largest first, and in row i of `loadings` the ith component. A constant column adds nothing.
 */
void pca(const double *const *columns, size_t width, size_t rows, double *variances,
	 double *loadings);

/* The sums that least squares needs, so that rows are read once however many fits use them. */
struct moments {
	size_t terms;
	double *xx; /* terms by terms; only the lower triangle is filled */
	double *xy;
};

void moments_init(struct moments *m, size_t terms);
void moments_release(struct moments *m);
/* The row's residual is multiplied by `weight` before it is squared. */
void moments_add(struct moments *m, const double *x, double y, double weight);
void moments_merge(struct moments *m, const struct moments *more);

/*
 * Non-negative least squares, by Lawson and Hanson's method, on the `count` terms listed in `used`.
 * Fills all m->terms coefficients. A term that repeats others gets 0.
 */
void nnls(const struct moments *m, const size_t *used, size_t count, double *coefficients);
