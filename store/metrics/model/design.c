#include "metrics/model/design.h"

#include <math.h>

enum { MOST_TERMS = 4 + 2 * MOST_COUNTERS };
#define LEAST_SHARE 1e-9 /* less is rounding */

static double term_value(double counter, double divisor, double frequency, int power)
{
	double value = divisor > 0 ? counter / divisor : NAN;

	for (int i = 0; i < abs(power); i++)
		value = power > 0 ? value * frequency : value / frequency;
	return value;
}

static double in_row(const double *row, size_t column)
{
	return column == NO_COLUMN ? 1 : row[column];
}

double fit_predict(const struct fit *fit, const double *row)
{
	double sum = 0;

	vec_each(term, &fit->terms)
		sum += term->coefficient * term_value(in_row(row, term->counter),
						      in_row(row, term->divisor),
						      in_row(row, fit->frequency), term->power);
	return isfinite(sum) ? sum : NAN;
}

static double cell(const struct training *t, size_t row, size_t column)
{
	return column == NO_COLUMN ? 1 : t->columns[column][row];
}

bool targets_positive(const struct training *t)
{
	for (size_t i = 0; i < t->rows; i++)
		if (t->target[i] <= 0)
			return false;
	return true;
}

static void list_terms(struct design *d)
{
	static const struct {
		int power;
		enum clock_law law;
	} laws[] = { { -1, LAW_TIME }, { 1, LAW_POWER }, { 3, LAW_POWER } };
	const struct training *t = d->training;

	vec_push(&d->terms, (struct model_term){ NO_COLUMN, NO_COLUMN, 0 });
	for (size_t i = 0; i < COUNT_OF(laws); i++)
		if (t->frequency != NO_COLUMN && t->law & laws[i].law)
			vec_push(&d->terms,
				 (struct model_term){ NO_COLUMN, NO_COLUMN, laws[i].power });
	d->fixed = d->terms.len;
	for (size_t i = 0; i < t->counter_count; i++) {
		/* Divided by itself, a counter would be one more constant. */
		size_t divisor = t->counters[i] == d->form.divisor ? NO_COLUMN : d->form.divisor;

		for (size_t k = 0; k < d->form.power_count; k++)
			vec_push(&d->terms,
				 (struct model_term){ t->counters[i], divisor, d->form.powers[k] });
	}
}

/* Scattered, so that a fold does not fall in step with a sweep of some setting. */
static size_t fold_of(size_t row)
{
	return (row + ((row / FOLDS * 0x9e3779b97f4a7c15) >> 40)) % FOLDS;
}

static void add_fold(struct design *d, size_t fold)
{
	const struct training *t = d->training;
	AUTO(moments_release) struct moments part = { 0 };

	moments_init(&part, d->terms.len);
	for (size_t row = 0; row < t->rows; row++) {
		double *x = d->x + row * d->terms.len;

		if (fold_of(row) != fold)
			continue;
		for (size_t i = 0; i < d->terms.len; i++)
			x[i] = term_value(cell(t, row, d->terms.at[i].counter),
					  cell(t, row, d->terms.at[i].divisor),
					  cell(t, row, t->frequency), d->terms.at[i].power);
		moments_add(&part, x, t->target[row], d->form.relative ? 1 / t->target[row] : 1);
	}
	moments_merge(&d->all, &part);
	for (size_t other = 0; other < FOLDS; other++)
		if (other != fold)
			moments_merge(&d->without[other], &part);
}

void design_init(struct design *d, const struct training *t, struct model_form form)
{
	*d = (struct design){ .training = t, .form = form, .positive = targets_positive(t) };
	list_terms(d);
	d->x = xcalloc(t->rows * d->terms.len, sizeof(double));
	moments_init(&d->all, d->terms.len);
	for (size_t fold = 0; fold < FOLDS; fold++)
		moments_init(&d->without[fold], d->terms.len);
	for (size_t fold = 0; fold < FOLDS; fold++)
		add_fold(d, fold);
}

void design_release(struct design *d)
{
	vec_release(&d->terms);
	free(d->x);
	moments_release(&d->all);
	for (size_t fold = 0; fold < FOLDS; fold++)
		moments_release(&d->without[fold]);
}

static size_t terms_of(const struct design *d, counter_set counters, size_t *used)
{
	size_t count = 0;

	for (size_t i = 0; i < d->terms.len; i++)
		if (i < d->fixed || counters >> (i - d->fixed) / d->form.power_count & 1)
			used[count++] = i;
	return count;
}

/* Where a target may be 0, errors are taken relative to its mean size instead. */
double design_validate(const struct design *d, counter_set counters)
{
	const struct training *t = d->training;
	size_t used[MOST_TERMS];
	size_t count = terms_of(d, counters, used);
	double coefficients[FOLDS][MOST_TERMS];
	double errors = 0;
	double whole = 0;

	for (size_t fold = 0; fold < FOLDS; fold++)
		nnls(&d->without[fold], used, count, coefficients[fold]);
	for (size_t row = 0; row < t->rows; row++) {
		const double *x = d->x + row * d->terms.len;
		const double *c = coefficients[fold_of(row)];
		double miss = t->target[row];

		for (size_t i = 0; i < count; i++)
			miss -= c[used[i]] * x[used[i]];
		errors += fabs(d->positive ? miss / t->target[row] : miss);
		whole += d->positive ? 1 : fabs(t->target[row]);
	}
	return isfinite(errors / whole) ? errors / whole : INFINITY;
}

static int by_share(const void *a, const void *b)
{
	return COMPARE(((const struct model_term *)b)->share,
		       ((const struct model_term *)a)->share);
}

void design_fit(const struct design *d, counter_set counters, struct fit *out)
{
	size_t used[MOST_TERMS];
	size_t count = terms_of(d, counters, used);
	double coefficients[MOST_TERMS];
	double parts[MOST_TERMS] = { 0 };
	double whole = 0;

	nnls(&d->all, used, count, coefficients);
	for (size_t i = 0; i < d->terms.len; i++) {
		for (size_t row = 0; coefficients[i] > 0 && row < d->training->rows; row++)
			parts[i] += fabs(coefficients[i] * d->x[row * d->terms.len + i]);
		whole += parts[i];
	}
	out->form = d->form;
	out->frequency = d->training->frequency;
	for (size_t i = 0; i < d->terms.len; i++) {
		struct model_term term = d->terms.at[i];

		term.coefficient = coefficients[i];
		term.share = parts[i] / whole;
		if (term.share > LEAST_SHARE)
			vec_push(&out->terms, term);
	}
	vec_sort(&out->terms, by_share);
}
