#include "metrics/model/design.h"

#include <math.h>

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
	vec_push(&d->terms, term);
	vec_push(&d->owners, owner);
}

static void list_terms(struct design *d, const struct setting_terms *settings)
{
	static const struct {
		int power;
		enum clock_law law;
	} laws[] = { { -1, LAW_TIME }, { 1, LAW_POWER }, { 3, LAW_POWER } };
	const struct training *t = d->training;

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

		for (size_t k = 0; k < d->form.shape_count; k++)
			add_term(d,
				 (struct model_term){ t->counters[i], divisor, t->frequency,
						      d->form.shapes[k].power,
						      d->form.shapes[k].root },
				 (input_set)1 << i);
	}
	for (size_t i = 0; i < settings->count; i++)
		add_term(d, settings->at[i], (input_set)1 << (t->counter_count + i));
}

/* Scattered, so that a fold does not fall in step with a sweep of some setting. */
static uint8_t fold_of(size_t row)
{
	return (uint8_t)((row + ((row / FOLDS * 0x9e3779b97f4a7c15) >> 40)) % FOLDS);
}

static const double *term_column(const struct design *d, size_t term)
{
	return d->x + term * d->training->rows;
}

/* So that errors count relative to the target. */
static double weight_of(const struct training *t, size_t row)
{
	return t->positive ? 1 / t->target[row] : 1;
}

static void add_to_others(struct validation *v, size_t fold, const struct moments *part)
{
	for (size_t other = 0; other < v->fold_count; other++)
		if (other != fold)
			moments_merge(&v->without[other], part);
}

/* Sums up the rows that are in both of these folds. */
static void add_part(struct design *d, size_t row_fold, size_t program_fold)
{
	const struct training *t = d->training;
	AUTO(moments_release) struct moments part = { 0 };
	double x[MOST_TERMS];

	moments_init(&part, d->terms.len);
	for (size_t row = 0; row < t->rows; row++) {
		if (d->row_folds[row] != row_fold ||
		    (t->program_fold_count && t->program_folds[row] != program_fold))
			continue;
		for (size_t i = 0; i < d->terms.len; i++)
			x[i] = term_column(d, i)[row];
		moments_add(&part, x, t->target[row], weight_of(t, row));
	}
	add_to_others(&d->of_rows, row_fold, &part);
	add_to_others(&d->of_programs, program_fold, &part);
}

void design_init(struct design *d, const struct training *t, const struct setting_terms *settings,
		 struct model_form form)
{
	*d = (struct design){ .training = t, .form = form, .row_folds = xcalloc(t->rows, 1) };
	d->of_rows = (struct validation){ d->row_folds, FOLDS };
	d->of_programs = (struct validation){ t->program_folds, t->program_fold_count };
	list_terms(d, settings);
	d->x = xcalloc(t->rows * d->terms.len, sizeof(double));
	for (size_t i = 0; i < d->terms.len; i++)
		for (size_t row = 0; row < t->rows; row++)
			d->x[i * t->rows + row] = term_in_columns(&d->terms.at[i], t->columns, row);
	for (size_t row = 0; row < t->rows; row++)
		d->row_folds[row] = fold_of(row);
	for (size_t fold = 0; fold < FOLDS; fold++) {
		moments_init(&d->of_rows.without[fold], d->terms.len);
		moments_init(&d->of_programs.without[fold], d->terms.len);
	}
	for (size_t fold = 0; fold < FOLDS; fold++)
		for (size_t other = 0; other < MAX(t->program_fold_count, 1); other++)
			add_part(d, fold, other);
}

void design_release(struct design *d)
{
	vec_release(&d->terms);
	vec_release(&d->owners);
	free(d->x);
	free(d->row_folds);
	for (size_t fold = 0; fold < FOLDS; fold++) {
		moments_release(&d->of_rows.without[fold]);
		moments_release(&d->of_programs.without[fold]);
	}
}

static size_t terms_of(const struct design *d, input_set inputs, size_t *used)
{
	size_t count = 0;

	for (size_t i = 0; i < d->terms.len; i++)
		if (!d->owners.at[i] || d->owners.at[i] & inputs)
			used[count++] = i;
	return count;
}

/* Where a target may be 0, errors are taken relative to its mean size instead. */
static double validate(const struct design *d, const struct validation *v, input_set inputs)
{
	size_t used[MOST_TERMS];
	size_t count = terms_of(d, inputs, used);
	const struct training *t = d->training;
	AUTO_FREE double *predicted = xcalloc(t->rows, sizeof(double));
	double coefficients[FOLDS][MOST_TERMS];
	double errors = 0;
	double whole = 0;

	for (size_t fold = 0; fold < v->fold_count; fold++)
		nnls(&v->without[fold], used, count, coefficients[fold]);
	for (size_t i = 0; i < count; i++) {
		const double *x = term_column(d, used[i]);
		double of_fold[FOLDS];
		bool matters = false;

		for (size_t fold = 0; fold < v->fold_count; fold++)
			matters |= (of_fold[fold] = coefficients[fold][used[i]]) > 0;
		for (size_t row = 0; matters && row < t->rows; row++)
			predicted[row] += of_fold[v->folds[row]] * x[row];
	}
	for (size_t row = 0; row < t->rows; row++) {
		errors += fabs(predicted[row] - t->target[row]) * weight_of(t, row);
		whole += t->positive ? 1 : fabs(t->target[row]);
	}
	return isfinite(errors / whole) ? errors / whole : INFINITY;
}

double design_validate(const struct design *d, input_set inputs)
{
	return validate(d, &d->of_rows, inputs);
}

double design_validate_programs(const struct design *d, input_set inputs)
{
	return d->of_programs.fold_count ? validate(d, &d->of_programs, inputs) : 0;
}

/*
 * Least squares heeds the few rows that fit worst. Weighting each row down by the root of its error
 * in the round before leads towards the least mean error, which is what a model is judged by.
 */
static void fit_terms(const struct design *d, const size_t *used, size_t count,
		      double *coefficients)
{
	const struct training *t = d->training;
	size_t in_order[MOST_TERMS];
	double x[MOST_TERMS];

	for (size_t i = 0; i < count; i++)
		in_order[i] = i;
	for (int round = 0; round <= (t->positive ? REWEIGHTINGS : 0); round++) {
		AUTO(moments_release) struct moments m = { 0 };

		moments_init(&m, count);
		for (size_t row = 0; row < t->rows; row++) {
			double miss = t->target[row];

			for (size_t i = 0; i < count; i++) {
				x[i] = term_column(d, used[i])[row];
				miss -= round ? coefficients[i] * x[i] : 0;
			}

			double error = round ? fmax(fabs(miss / t->target[row]), SMALL_ERROR) : 1;

			moments_add(&m, x, t->target[row], weight_of(t, row) / sqrt(error));
		}
		nnls(&m, in_order, count, coefficients);
	}
}

static int by_share(const void *a, const void *b)
{
	return COMPARE(((const struct model_term *)b)->share,
		       ((const struct model_term *)a)->share);
}

void design_fit(const struct design *d, input_set inputs, struct fit *out)
{
	size_t used[MOST_TERMS];
	size_t count = terms_of(d, inputs, used);
	double coefficients[MOST_TERMS] = { 0 };
	double parts[MOST_TERMS] = { 0 };
	double whole = 0;

	fit_terms(d, used, count, coefficients);
	for (size_t i = 0; i < count; i++) {
		for (size_t row = 0; coefficients[i] > 0 && row < d->training->rows; row++)
			parts[i] += fabs(coefficients[i] * term_column(d, used[i])[row]);
		whole += parts[i];
	}
	out->form = d->form;
	out->frequency = d->training->frequency;
	for (size_t i = 0; i < count; i++) {
		struct model_term term = d->terms.at[used[i]];

		term.coefficient = coefficients[i];
		term.share = parts[i] / whole;
		if (term.share > LEAST_SHARE)
			vec_push(&out->terms, term);
	}
	vec_sort(&out->terms, by_share);
}
