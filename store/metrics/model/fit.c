#include <math.h>

#include "base/cancel.h"
#include "metrics/model/design.h"

enum {
	MOST_FORMS = 3 * 8 * 2,
	SHORTLIST = 4,      /* forms for which counters are chosen one by one */
	FEW_ROWS = 400,     /* up to here, a fit with all counters says too little about a form */
	MOST_STEPS = 16,    /* of that choice */
	ROWS_A_COUNTER = 3, /* at least */
};

#define LEAST_GAIN 0.002
#define EXACT 1e-9 /* errors closer than this differ by rounding */

struct choice {
	struct model_form form;
	counter_set counters;
	double error;
};

void fit_release(struct fit *fit)
{
	vec_release(&fit->terms);
}

/* Whether a more complicated model is worth it. With few rows, a small gain is chance. */
static bool beats(const struct training *t, double error, double simpler)
{
	return error * (1 + LEAST_GAIN + 2 / (double)t->rows) + EXACT < simpler;
}

/* Simplest first. */
static size_t list_forms(const struct training *t, struct choice *out)
{
	static const struct {
		enum clock_law law;
		struct model_form form;
	} scalings[] = {
		{ LAW_ANY, { 0, { 0 }, 1 } },      { LAW_TIME, { 0, { -1 }, 1 } },
		{ LAW_POWER, { 0, { 1 }, 1 } },    { LAW_POWER, { 0, { 2 }, 1 } },
		{ LAW_TIME, { 0, { 0, -1 }, 2 } }, { LAW_POWER, { 0, { 0, 2 }, 2 } },
		{ LAW_POWER, { 0, { 0, 3 }, 2 } }, { LAW_POWER, { 0, { 1, 3 }, 2 } },
	};
	const size_t divisors[] = { NO_COLUMN, t->cycles, t->seconds };
	bool scalable = t->frequency != NO_COLUMN && t->counter_count;
	bool positive = targets_positive(t);
	size_t count = 0;

	for (size_t s = 0; s < (scalable ? COUNT_OF(scalings) : 1); s++) {
		for (size_t i = 0; i < COUNT_OF(divisors); i++) {
			struct model_form form = scalings[s].form;

			if (!(scalings[s].law & t->law) || (i && divisors[i] == NO_COLUMN))
				continue;
			form.divisor = divisors[i];
			out[count++] = (struct choice){ form };
			form.relative = true;
			if (positive)
				out[count++] = (struct choice){ form };
		}
	}
	return count;
}

/* For each leading component, the counter not yet taken that weighs most in it. */
static counter_set principal_counters(const struct training *t)
{
	size_t n = t->counter_count;
	AUTO_FREE double *loadings = xcalloc(n * n + 1, sizeof(double));
	const double *columns[MOST_COUNTERS] = { 0 };
	double variances[MOST_COUNTERS];
	counter_set taken = 0;
	double held = 0;

	for (size_t i = 0; i < n; i++)
		columns[i] = t->columns[t->counters[i]];
	pca(columns, n, t->rows, variances, loadings);
	for (size_t i = 0; i < n && held < VARIANCE_KEPT * (double)n; i++) {
		const double *weights = loadings + i * n;
		size_t top = n;

		for (size_t j = 0; j < n; j++)
			if (!(taken >> j & 1) &&
			    (top == n || fabs(weights[j]) > fabs(weights[top])))
				top = j;
		taken |= (counter_set)1 << top;
		held += variances[i];
	}
	return taken;
}

static bool affordable(const struct training *t, counter_set counters)
{
	return (size_t)__builtin_popcountll(counters) * ROWS_A_COUNTER <= t->rows;
}

/* Adds the counter that helps most. 0 if none is worth it. */
static int add_counter(const struct design *d, struct choice *c, struct error *err)
{
	struct choice best = *c;

	for (size_t i = 0; i < d->training->counter_count; i++) {
		counter_set more = c->counters | (counter_set)1 << i;

		if (more == c->counters || !affordable(d->training, more))
			continue;
		double error = design_validate(d, more);

		if (error < best.error)
			best = (struct choice){ c->form, more, error };
		TRY(cancel_check(err));
	}
	if (!beats(d->training, best.error, c->error))
		return 0;
	*c = best;
	return 1;
}

/* Takes a whole set if it does better: counters may help together that do not one at a time. */
static void try_counters(const struct design *d, counter_set counters, struct choice *c)
{
	double error = affordable(d->training, counters) ? design_validate(d, counters) : INFINITY;

	if (beats(d->training, error, c->error))
		*c = (struct choice){ c->form, counters, error };
}

/* Drops the counters that the others have made needless. */
static int prune(const struct design *d, struct choice *c, struct error *err)
{
	double whole = c->error;

	for (size_t i = d->training->counter_count; i--;) {
		counter_set fewer = c->counters & ~((counter_set)1 << i);

		if (fewer == c->counters)
			continue;
		double error = design_validate(d, fewer);

		if (!beats(d->training, whole, error))
			*c = (struct choice){ c->form, fewer, error };
		TRY(cancel_check(err));
	}
	return 0;
}

static counter_set all_counters(const struct training *t)
{
	return ((counter_set)1 << t->counter_count) - 1;
}

static int choose_counters(const struct training *t, counter_set principal, struct choice *c,
			   struct error *err)
{
	AUTO(design_release) struct design d = { 0 };
	int added = 1;

	design_init(&d, t, c->form);
	c->error = design_validate(&d, 0);
	for (int step = 0; added > 0 && step < MOST_STEPS; step++)
		added = add_counter(&d, c, err);
	TRY(added);
	try_counters(&d, principal, c);
	try_counters(&d, all_counters(t), c);
	return prune(&d, c, err);
}

/* Keeps, in their order, the forms that do best with all counters. Gives how many. */
static int shortlist(const struct training *t, struct choice *forms, size_t count,
		     struct error *err)
{
	double errors[MOST_FORMS];
	int kept = 0;

	if (t->rows <= FEW_ROWS)
		return (int)count;
	for (size_t i = 0; i < count; i++) {
		AUTO(design_release) struct design d = { 0 };

		design_init(&d, t, forms[i].form);
		errors[i] = design_validate(&d, all_counters(t));
		TRY(cancel_check(err));
	}
	for (size_t i = 0; i < count; i++) {
		size_t ahead = 0;

		for (size_t j = 0; j < count; j++)
			ahead += j < i ? !beats(t, errors[i], errors[j])
				       : beats(t, errors[j], errors[i]);
		if (ahead < SHORTLIST || !i)
			forms[kept++] = forms[i];
	}
	return kept;
}

int fit_best(const struct training *t, struct fit *out, struct error *err)
{
	AUTO(design_release) struct design d = { 0 };
	struct choice forms[MOST_FORMS];
	counter_set principal = principal_counters(t);
	const struct choice *best = forms;
	int count = shortlist(t, forms, list_forms(t, forms), err);

	TRY(count);
	for (int i = 0; i < count; i++) {
		TRY(choose_counters(t, principal, &forms[i], err));
		if (beats(t, forms[i].error, best->error))
			best = &forms[i];
	}
	design_init(&d, t, best->form);
	design_fit(&d, best->counters, out);
	out->error = best->error;
	out->components = (size_t)__builtin_popcountll(principal);
	return 0;
}
