#include "metrics/model/design.h"

#include <math.h>
#include <string.h>

#include "base/vectorised.h"

enum { MOST_TERMS = 4 + 2 * MOST_COUNTERS + MOST_SETTING_TERMS, REWEIGHTINGS = 3 };
#define LEAST_SHARE 1e-9 /* less is rounding */
#define SMALL_ERROR 0.01 /* a row that is fitted more closely gains no further weight */

double fit_predict(const struct fit *fit, const double *row, enum term_reach reach)
{
	double sum = 0;

	vec_each(term, &fit->terms)
		sum += term->coefficient * term_in_row(term, row, reach);
	return isfinite(sum) ? sum : NAN;
}

static void add_term(struct design *d, struct model_term term, input_set owner)
{
	vec_push(&d->terms, (struct design_term){ term, owner });
}

static void list_terms(struct design *d, struct model_form form, input_set inputs)
{
	static const struct {
		int power;
		enum clock_law law;
	} laws[] = { { -1, LAW_TIME }, { 1, LAW_POWER }, { 3, LAW_POWER } };
	const struct training *t = d->rows->training;

	d->form = form;
	d->terms.len = 0;
	add_term(d, CONSTANT_TERM, 0);
	for (size_t i = 0; i < COUNT_OF(laws); i++)
		if (t->frequency != NO_COLUMN && t->law & laws[i].law)
			add_term(d,
				 (struct model_term){ NO_COLUMN, NO_COLUMN, t->frequency,
						      laws[i].power },
				 0);
	for (size_t i = 0; i < t->counter_count; i++) {
		/* Divided by itself, a counter would be one more constant. */
		size_t divisor = t->counters[i] == d->form.divisor ? NO_COLUMN : d->form.divisor;

		for (size_t k = 0; inputs >> i & 1 && k < d->form.shape_count; k++)
			add_term(d,
				 (struct model_term){ t->counters[i], divisor, t->frequency,
						      d->form.shapes[k].power,
						      d->form.shapes[k].root },
				 (input_set)1 << i);
	}
	for (size_t i = 0; i < d->settings->count; i++)
		if (inputs >> (t->counter_count + i) & 1)
			add_term(d, d->settings->at[i], (input_set)1 << (t->counter_count + i));
}

static double *term_column(const struct design *d, size_t term)
{
	return d->x.at + term * d->rows->count;
}

VECTORISED static void multiply(double *restrict column, const double *factors, size_t rows)
{
	for (size_t row = 0; row < rows; row++)
		column[row] *= factors[row];
}

static void fill_terms(struct design *d)
{
	size_t rows = d->rows->count;

	vec_reserve(&d->x, d->terms.len * rows);
	for (size_t i = 0; i < d->terms.len; i++) {
		term_in_columns(&d->terms.at[i].term, (const double *const *)d->rows->columns.at,
				rows, term_column(d, i));
		multiply(term_column(d, i), d->rows->weights, rows);
	}
}

static void forget_moments(struct design *d)
{
	for (size_t split = 0; split < SPLITS; split++)
		for (size_t fold = 0; fold < FOLDS; fold++)
			moments_release(&d->without[split][fold]);
	memset(d->without, 0, sizeof(d->without));
}

/* Adds its rows to the moments of all folds that it is not in. */
static void add_cell(struct design *d, const struct fold_cell *cell)
{
	const struct folded_rows *r = d->rows;
	AUTO(moments_release) struct moments part = { 0 };

	moments_init(&part, d->terms.len);
	moments_add(&part, (struct term_values){ d->x.at + cell->first, r->targets + cell->first,
						 r->count, cell->rows });
	for (size_t split = 0; split < SPLITS; split++)
		for (size_t fold = 0; fold < r->fold_counts[split]; fold++)
			if (fold != cell->folds[split])
				moments_merge(&d->without[split][fold], &part);
}

void design_set_form(struct design *d, struct model_form form)
{
	list_terms(d, form, ~(input_set)0);
	fill_terms(d);
	forget_moments(d);
	for (size_t split = 0; split < SPLITS; split++)
		for (size_t fold = 0; fold < d->rows->fold_counts[split]; fold++)
			moments_init(&d->without[split][fold], d->terms.len);
	for (size_t i = 0; i < d->rows->cell_count; i++)
		add_cell(d, &d->rows->cells[i]);
}

void design_release(struct design *d)
{
	vec_release(&d->terms);
	vec_release(&d->x);
	forget_moments(d);
}

/* Writes how far each of the cell's rows is missed, to its place in `misses`. */
VECTORISED static void find_misses(const struct design *d, const double *coefficients,
				   struct fold_cell cell, double *misses)
{
	double *restrict out = misses + cell.first;

	memcpy(out, d->rows->targets + cell.first, cell.rows * sizeof(double));
	for (size_t i = 0; i < d->terms.len; i++) {
		const double *x = term_column(d, i) + cell.first;
		double coefficient = coefficients[i];

		if (coefficient != 0)
			for (size_t row = 0; row < cell.rows; row++)
				out[row] -= coefficient * x[row];
	}
	for (size_t row = 0; row < cell.rows; row++)
		out[row] = fabs(out[row]);
}

/* Where a target may be 0, errors are taken relative to its mean size instead. */
double design_validate(const struct design *d, enum fold_split split, input_set inputs)
{
	const struct folded_rows *r = d->rows;
	double coefficients[FOLDS][MOST_TERMS];
	size_t used[MOST_TERMS];
	size_t count = 0;

	if (!r->fold_counts[split])
		return 0;
	for (size_t i = 0; i < d->terms.len; i++)
		if (!d->terms.at[i].owner || d->terms.at[i].owner & inputs)
			used[count++] = i;
	for (size_t fold = 0; fold < r->fold_counts[split]; fold++)
		nnls(&d->without[split][fold], used, count, coefficients[fold]);

	AUTO_FREE double *misses = xrealloc(NULL, r->count, sizeof(double));

	for (size_t i = 0; i < r->cell_count; i++)
		find_misses(d, coefficients[r->cells[i].folds[split]], r->cells[i], misses);

	double error = sum_of(misses, r->count) / r->target_sum;

	return isfinite(error) ? error : INFINITY;
}

/*
 * Least squares heeds the few rows that fit worst. Weighting each row down by the root of its error
 * in the round before leads towards the least mean error, which is what a model is judged by.
 */
static void fit_terms(const struct design *d, double *coefficients)
{
	const struct training *t = d->rows->training;
	size_t rows = d->rows->count;
	size_t cells = d->terms.len * rows;
	AUTO_FREE double *x = xrealloc(NULL, cells + 2 * rows, sizeof(double));
	double *y = x + cells;
	double *factors = y + rows;
	size_t in_order[MOST_TERMS];

	for (size_t i = 0; i < d->terms.len; i++)
		in_order[i] = i;
	for (int round = 0; round <= (t->positive ? REWEIGHTINGS : 0); round++) {
		AUTO(moments_release) struct moments m = { 0 };

		memcpy(x, d->x.at, cells * sizeof(double));
		memcpy(y, d->rows->targets, rows * sizeof(double));
		if (round) {
			find_misses(d, coefficients, (struct fold_cell){ 0, rows }, factors);
			for (size_t row = 0; row < rows; row++)
				factors[row] = 1 / sqrt(MAX(factors[row], SMALL_ERROR));
			for (size_t i = 0; i <= d->terms.len; i++) /* the last is y */
				multiply(x + i * rows, factors, rows);
		}
		moments_init(&m, d->terms.len);
		moments_add(&m, (struct term_values){ x, y, rows, rows });
		nnls(&m, in_order, d->terms.len, coefficients);
	}
}

static int by_share(const void *a, const void *b)
{
	return COMPARE(((const struct model_term *)b)->share,
		       ((const struct model_term *)a)->share);
}

void design_fit(struct design *d, struct model_form form, input_set inputs, struct fit *out)
{
	const struct training *t = d->rows->training;
	size_t rows = d->rows->count;
	double coefficients[MOST_TERMS] = { 0 };
	double parts[MOST_TERMS] = { 0 };
	double whole = 0;

	list_terms(d, form, inputs);
	fill_terms(d);
	fit_terms(d, coefficients);
	for (size_t i = 0; i < d->terms.len; i++) {
		for (size_t row = 0; coefficients[i] > 0 && row < rows; row++)
			parts[i] += fabs(coefficients[i] * term_column(d, i)[row] /
					 d->rows->weights[row]);
		whole += parts[i];
	}
	out->form = form;
	out->frequency = t->frequency;
	for (size_t i = 0; i < d->terms.len; i++) {
		struct model_term term = d->terms.at[i].term;

		term.coefficient = coefficients[i];
		term.share = parts[i] / whole;
		if (term.share > LEAST_SHARE)
			vec_push(&out->terms, term);
	}
	vec_sort(&out->terms, by_share);
}
