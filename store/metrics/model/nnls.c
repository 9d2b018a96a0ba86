/*
 * Works on the normal equations, with every term scaled to length 1, since counts of 10^12 stand
 * beside a constant.
 */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "metrics/model/numeric.h"

#define LEAST_PIVOT 1e-11 /* below this, a term is a combination of those before it */
#define LEAST_SLOPE 1e-12 /* relative to the target */

struct solver {
	size_t n;
	double *xx, *xy, *scale;
	double *x;      /* the solution so far */
	size_t *active; /* the terms that may be above 0 */
	size_t active_count;
	double *factor;  /* Cholesky's, of the active terms */
	size_t factored; /* how many of its rows are up to date */
	double *trial;   /* the unconstrained solution, one for each active term */
	bool *barred;    /* active, or found to be of no use */
};

static void solver_release(struct solver *s)
{
	free(s->xx);
	free(s->active);
	free(s->barred);
}

static void solver_init(struct solver *s, const struct moments *m, const size_t *used, size_t n)
{
	*s = (struct solver){ .n = n,
			      .xx = xcalloc(2 * n * n + 4 * n + 1, sizeof(double)),
			      .active = xcalloc(n + 1, sizeof(size_t)),
			      .barred = xcalloc(n + 1, sizeof(bool)) };
	s->factor = s->xx + n * n;
	s->xy = s->factor + n * n;
	s->scale = s->xy + n;
	s->x = s->scale + n;
	s->trial = s->x + n;
	for (size_t i = 0; i < n; i++) {
		double square = m->xx[used[i] * m->terms + used[i]];

		s->scale[i] = square > 0 ? 1 / sqrt(square) : 0;
		s->xy[i] = m->xy[used[i]] * s->scale[i];
		for (size_t j = 0; j <= i; j++)
			s->xx[i * n + j] = s->xx[j * n + i] =
				m->xx[MAX(used[i], used[j]) * m->terms + MIN(used[i], used[j])] *
				s->scale[i] * s->scale[j];
	}
}

static bool factorise(struct solver *s)
{
	for (; s->factored < s->active_count; s->factored++) {
		size_t i = s->factored;
		double *row = s->factor + i * s->n;

		for (size_t j = 0; j <= i; j++) {
			const double *above = s->factor + j * s->n;
			double rest = s->xx[s->active[i] * s->n + s->active[j]];

			for (size_t k = 0; k < j; k++)
				rest -= row[k] * above[k];
			if (j == i && !(rest > LEAST_PIVOT))
				return false;
			row[j] = j == i ? sqrt(rest) : rest / above[j];
		}
	}
	return true;
}

static bool solve_active(struct solver *s)
{
	if (!factorise(s))
		return false;
	for (size_t i = 0; i < s->active_count; i++) {
		s->trial[i] = s->xy[s->active[i]];
		for (size_t k = 0; k < i; k++)
			s->trial[i] -= s->factor[i * s->n + k] * s->trial[k];
		s->trial[i] /= s->factor[i * s->n + i];
	}
	for (size_t i = s->active_count; i--;) {
		for (size_t k = i + 1; k < s->active_count; k++)
			s->trial[i] -= s->factor[k * s->n + i] * s->trial[k];
		s->trial[i] /= s->factor[i * s->n + i];
	}
	return true;
}

/* The term along which the residual falls fastest, or s->n. */
static size_t steepest(const struct solver *s)
{
	size_t best = s->n;
	double most = 0;

	for (size_t i = 0; i < s->n; i++)
		most = fmax(most, LEAST_SLOPE * fabs(s->xy[i]));
	for (size_t i = 0; i < s->n; i++) {
		double slope = s->xy[i];

		for (size_t k = 0; k < s->active_count; k++)
			slope -= s->xx[i * s->n + s->active[k]] * s->x[s->active[k]];
		if (!s->barred[i] && slope > most) {
			most = slope;
			best = i;
		}
	}
	return best;
}

/* Moves towards the trial until a term reaches 0, and drops that. False if it got all the way. */
static bool advance(struct solver *s)
{
	size_t blocking = s->n;
	double step = 1;

	for (size_t i = 0; i < s->active_count; i++) {
		double x = s->x[s->active[i]];

		if (s->trial[i] < 0 && x / (x - s->trial[i]) <= step) {
			step = x / (x - s->trial[i]);
			blocking = i;
		}
	}
	for (size_t i = 0; i < s->active_count; i++) {
		double *x = &s->x[s->active[i]];

		*x = i == blocking ? 0 : fmax(0, *x + step * (s->trial[i] - *x));
	}
	if (blocking == s->n)
		return false;
	s->active_count--;
	memmove(s->active + blocking, s->active + blocking + 1,
		(s->active_count - blocking) * sizeof(size_t));
	s->factored = blocking;
	memset(s->barred, 0, s->n * sizeof(bool));
	for (size_t i = 0; i < s->active_count; i++)
		s->barred[s->active[i]] = true;
	return true;
}

static void admit(struct solver *s, size_t term)
{
	s->barred[term] = true;
	s->active[s->active_count++] = term;
	if (!solve_active(s) || s->trial[s->active_count - 1] <= 0) {
		s->active_count--;
		s->factored = MIN(s->factored, s->active_count);
		return;
	}
	while (advance(s))
		if (!solve_active(s))
			return;
}

void nnls(const struct moments *m, const size_t *used, size_t count, double *coefficients)
{
	AUTO(solver_release) struct solver s = { 0 };

	solver_init(&s, m, used, count);
	/* The limit only guards against cycles that rounding could cause. */
	for (size_t round = 0; round < 10 * count; round++) {
		size_t term = steepest(&s);

		if (term == count)
			break;
		admit(&s, term);
	}
	memset(coefficients, 0, m->terms * sizeof(double));
	for (size_t i = 0; i < count; i++)
		coefficients[used[i]] = s.x[i] * s.scale[i];
}
