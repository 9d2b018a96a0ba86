/*
 * There are far too many sums to try them all. So terms are added one at a time, and then each is
 * replaced by the best there is beside the others, until none changes. A sum is judged by its
 * residuals plus a price for each factor, which rises with how unusual the factor is.
 */
#include "metrics/model/setting_terms.h"

#include <math.h>
#include <string.h>

#include "base/cancel.h"
#include "metrics/model/numeric.h"

enum { MOST_ROWS = 200, MOST_ROUNDS = 6, STARTS = 4 };
#define EXACT 1e-12 /* a mean square of relative errors that is only rounding */

/* The most usual first. The first is 1, which leaves the setting out of the term. */
static const struct term_factor shapes[] = {
	{ 0, 0, 0 },  { 0, 6, 0 },  { 0, -6, 0 }, { 0, 0, 1 },  { 0, 12, 0 }, { 0, 6, 1 },
	{ 0, 3, 0 },  { 0, 18, 0 }, { 0, -3, 0 }, { 0, -6, 1 }, { 0, 9, 0 },  { 0, 0, 2 },
	{ 0, 12, 1 }, { 0, 4, 0 },  { 0, -4, 0 }, { 0, 2, 0 },  { 0, -2, 0 }, { 0, 3, 1 },
	{ 0, 6, 2 },  { 0, -3, 1 }, { 0, 8, 0 },  { 0, 15, 0 }, { 0, 18, 1 }, { 0, 12, 2 },
};

enum { SHAPES = COUNT_OF(shapes) };

struct shaped_sum {
	uint8_t terms[MOST_SETTING_TERMS][MOST_SETTINGS]; /* for each setting, its shape */
	size_t count;
	double cost;
};

struct term_search {
	size_t rows, settings;
	size_t points; /* different combinations of the settings */
	double targets[MOST_ROWS], weights[MOST_ROWS];
	double factors[MOST_SETTINGS][SHAPES][MOST_ROWS];
	/* Weighted: the constant's values, then each term's. */
	double x[1 + MOST_SETTING_TERMS][MOST_ROWS];
	struct moments moments;
};

static void search_free(struct term_search *s)
{
	moments_release(&s->moments);
	free(s);
}
DEFINE_AUTO(struct term_search, search_free);

static bool is_new_point(const struct term_search *s, size_t row)
{
	for (size_t other = 0; other < row; other++) {
		size_t k = 0;

		while (k < s->settings && s->factors[k][1][other] == s->factors[k][1][row])
			k++;
		if (k == s->settings)
			return false;
	}
	return true;
}

static void take_rows(struct term_search *s, const struct training *t)
{
	s->rows = MIN(t->rows, MOST_ROWS);
	s->settings = t->setting_count;
	moments_init(&s->moments, 1 + MOST_SETTING_TERMS);
	for (size_t i = 0; i < s->rows; i++) {
		size_t row = i * t->rows / s->rows;

		s->x[0][i] = s->weights[i] = t->positive ? 1 / t->target[row] : 1;
		s->targets[i] = t->target[row] * s->weights[i];
		for (size_t k = 0; k < s->settings; k++)
			for (size_t shape = 0; shape < SHAPES; shape++)
				s->factors[k][shape][i] = factor_value(
					shapes[shape], t->columns[t->settings[k]][row]);
		s->points += is_new_point(s, i);
	}
}

/* Brings the sums up to date with column `at` of x, among the first `width`. */
static void sum_column(struct term_search *s, size_t at, size_t width)
{
	struct moments *m = &s->moments;

	m->xy[at] = dot(s->x[at], s->targets, s->rows);
	for (size_t other = 0; other < width; other++)
		m->xx[MAX(at, other) * m->terms + MIN(at, other)] =
			dot(s->x[at], s->x[other], s->rows);
}

static void load_term(struct term_search *s, const struct shaped_sum *sum, size_t term)
{
	double *x = s->x[1 + term];

	memcpy(x, s->weights, sizeof(s->weights));
	for (size_t k = 0; k < s->settings; k++)
		for (size_t i = 0; sum->terms[term][k] && i < s->rows; i++)
			x[i] *= s->factors[k][sum->terms[term][k]][i];
	sum_column(s, 1 + term, 1 + sum->count);
}

/* The length of a description of the rows by the loaded sum. Less is better. */
static double cost_of(const struct term_search *s, const struct shaped_sum *sum)
{
	static const size_t in_order[1 + MOST_SETTING_TERMS] = { 0, 1, 2, 3 };
	double coefficients[1 + MOST_SETTING_TERMS];
	double whole = dot(s->targets, s->targets, s->rows);
	double rows = (double)s->rows;
	double price = (double)sum->count * log(rows);

	nnls(&s->moments, in_order, 1 + sum->count, coefficients);
	for (size_t term = 0; term < sum->count; term++)
		for (size_t k = 0; k < s->settings; k++)
			price += 4 * log(1 + sum->terms[term][k]);

	double left = fmax(1 - dot(coefficients, s->moments.xy, 1 + sum->count) / whole, 0);

	return isfinite(left) ? rows * log(left + EXACT) + price : INFINITY;
}

/* Gives one term the best pair of shapes for two settings, which may be the same one. */
static void vary_pair(struct term_search *s, struct shaped_sum *best, size_t term, size_t a,
		      size_t b)
{
	struct shaped_sum trial = *best;

	for (size_t first = 0; first < SHAPES; first++) {
		for (size_t second = 0; second < (a == b ? 1 : SHAPES); second++) {
			trial.terms[term][b] = (uint8_t)second;
			trial.terms[term][a] = (uint8_t)first;
			load_term(s, &trial, term);
			trial.cost = cost_of(s, &trial);
			if (trial.cost < best->cost)
				*best = trial;
		}
	}
}

/* Returns whether it found a better one. */
static bool vary_term(struct term_search *s, struct shaped_sum *sum, size_t term)
{
	double before = sum->cost;

	for (size_t other = 0; other < sum->count; other++)
		load_term(s, sum, other);
	if (s->settings == 1)
		vary_pair(s, sum, term, 0, 0);
	for (size_t a = 0; a < s->settings; a++)
		for (size_t b = a + 1; b < s->settings; b++)
			vary_pair(s, sum, term, a, b);
	return sum->cost < before;
}

/* Varies the terms in turn, from the last, until none changes. */
static int settle(struct term_search *s, struct shaped_sum *sum, struct error *err)
{
	size_t unchanged = 0;

	sum->cost = INFINITY;
	for (size_t step = 0; unchanged < sum->count && step < MOST_ROUNDS * sum->count; step++) {
		unchanged =
			vary_term(s, sum, (sum->count - 1 + step) % sum->count) ? 1 : unchanged + 1;
		TRY(cancel_check(err));
	}
	return 0;
}

/*
 * The best single term is often a compromise between two true ones, and leads to neither. So the
 * search for two also starts from a usual factor of each setting.
 */
static int add_term(struct term_search *s, struct shaped_sum *sum, struct error *err)
{
	sum->count++;
	TRY(settle(s, sum, err));
	for (size_t start = 0; sum->count == 2 && start < STARTS * s->settings; start++) {
		struct shaped_sum other = { .count = 2 };

		other.terms[0][start / STARTS] = (uint8_t)(1 + start % STARTS);
		TRY(settle(s, &other, err));
		if (other.cost < sum->cost)
			*sum = other;
	}
	return 0;
}

int setting_terms_find(const struct training *t, struct setting_terms *out, struct error *err)
{
	*out = (struct setting_terms){ 0 };
	if (!t->setting_count)
		return 0;

	AUTO(search_free_p) struct term_search *s = NEW(struct term_search);
	struct shaped_sum best = { 0 };

	take_rows(s, t);
	sum_column(s, 0, 1);
	best.cost = cost_of(s, &best);
	/* With as many coefficients as points, any terms would fit. */
	while (best.count < MOST_SETTING_TERMS && (!best.count || best.count + 2 < s->points)) {
		struct shaped_sum more = best;

		TRY(add_term(s, &more, err));
		if (more.cost >= best.cost)
			break;
		best = more;
	}
	for (; out->count < best.count; out->count++) {
		struct model_term *term = &out->at[out->count];

		*term = CONSTANT_TERM;
		for (size_t k = 0; k < s->settings; k++) {
			if (!best.terms[out->count][k])
				continue;
			term->factors[term->factor_count] = shapes[best.terms[out->count][k]];
			term->factors[term->factor_count++].column = t->settings[k];
		}
	}
	return 0;
}
