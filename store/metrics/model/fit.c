#include <math.h>

#include "base/cancel.h"
#include "metrics/model/design.h"

enum {
	MOST_DIVISORS = 3 + MOST_SETTINGS,
	SHORTLIST = 3,     /* forms for which inputs are chosen one by one */
	FEW_ROWS = 400,    /* up to here, a fit with all inputs says too little about a form */
	MANY_ROWS = 2000,  /* more would say little more about it */
	MOST_STEPS = 16,   /* of the choice of inputs */
	ROWS_AN_INPUT = 3, /* at least */
};

#define LEAST_GAIN 0.002
#define NEARLY_EXACT 0.001 /* a law that fits so well is trusted beyond the training rows */
#define EXACT 1e-9         /* errors closer than this differ by rounding */

/* Simplest first. Those with a power of the frequency suit the law that they name. */
static const struct {
	enum clock_law law;
	struct model_form form;
} scalings[] = {
	{ 0, { 0, { { 0 } }, 1 } },
	{ LAW_TIME, { 0, { { -1 } }, 1 } },
	{ LAW_POWER, { 0, { { 1 } }, 1 } },
	{ LAW_POWER, { 0, { { 2 } }, 1 } },
	{ 0, { 0, { { 0, true } }, 1 } },
	{ 0, { 0, { { 0 }, { 0, true } }, 2 } },
	{ LAW_TIME, { 0, { { 0 }, { -1 } }, 2 } },
	{ LAW_POWER, { 0, { { 0 }, { 2 } }, 2 } },
	{ LAW_POWER, { 0, { { 0 }, { 3 } }, 2 } },
	{ LAW_POWER, { 0, { { 1 }, { 3 } }, 2 } },
	{ LAW_POWER, { 0, { { 0, true }, { 2, true } }, 2 } },
};

enum { MOST_FORMS = MOST_DIVISORS * COUNT_OF(scalings) };

struct choice {
	struct model_form form;
	input_set inputs;
	double error;
};

/* What every form chooses from. */
struct form_search {
	const struct training *training;
	struct design *design; /* in the form that is being tried */
	size_t input_count;
	input_set all, principal, of_settings;
};

void fit_release(struct fit *fit)
{
	vec_release(&fit->terms);
}

bool error_beats(size_t rows, double error, double simpler)
{
	return error * (1 + LEAST_GAIN + 2 / (double)rows) + EXACT < simpler;
}

static bool beats(const struct form_search *s, double error, double simpler)
{
	return error_beats(s->training->rows, error, simpler);
}

/* Simplest first. Work that threads share takes a time like instructions / threads. */
static size_t list_forms(const struct training *t, struct choice *out)
{
	size_t divisors[MOST_DIVISORS] = { NO_COLUMN, t->cycles, t->seconds };
	size_t divisor_count = MOST_DIVISORS - MOST_SETTINGS;
	size_t count = 0;

	for (size_t i = 0; t->law == LAW_TIME && i < t->setting_count; i++)
		divisors[divisor_count++] = t->settings[i];
	for (size_t s = 0; s < (t->counter_count ? COUNT_OF(scalings) : 1); s++) {
		if (scalings[s].law && (t->frequency == NO_COLUMN || !(scalings[s].law & t->law)))
			continue;
		for (size_t i = 0; i < (t->counter_count ? divisor_count : 1); i++) {
			if (i && divisors[i] == NO_COLUMN)
				continue;
			out[count] = (struct choice){ scalings[s].form };
			out[count++].form.divisor = divisors[i];
		}
	}
	return count;
}

/* For each leading component, the counter not yet taken that weighs most in it. */
static input_set principal_counters(const struct training *t)
{
	size_t n = t->counter_count;
	AUTO_FREE double *loadings = xcalloc(n * n + 1, sizeof(double));
	const double *columns[MOST_COUNTERS] = { 0 };
	double variances[MOST_COUNTERS];
	input_set taken = 0;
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
		taken |= (input_set)1 << top;
		held += variances[i];
	}
	return taken;
}

static bool affordable(const struct form_search *s, input_set inputs)
{
	return (size_t)__builtin_popcountll(inputs) * ROWS_AN_INPUT <= s->training->rows;
}

/* Adds the input that helps most. 0 if none is worth it. */
static int add_input(const struct form_search *s, struct choice *c, struct error *err)
{
	struct choice best = *c;

	for (size_t i = 0; i < s->input_count; i++) {
		input_set more = c->inputs | (input_set)1 << i;

		if (more == c->inputs || !affordable(s, more))
			continue;
		double error = design_validate(s->design, BY_ROWS, more);

		if (error < best.error)
			best = (struct choice){ c->form, more, error };
		TRY(cancel_check(err));
	}
	if (!beats(s, best.error, c->error))
		return 0;
	*c = best;
	return 1;
}

/* Takes a whole set if it does better: inputs may help together that do not one at a time. */
static void try_inputs(const struct form_search *s, input_set inputs, struct choice *c)
{
	double error =
		affordable(s, inputs) ? design_validate(s->design, BY_ROWS, inputs) : INFINITY;

	if (beats(s, error, c->error))
		*c = (struct choice){ c->form, inputs, error };
}

/* Drops the inputs that the others have made needless. */
static int prune(const struct form_search *s, struct choice *c, struct error *err)
{
	double whole = c->error;

	for (size_t i = s->input_count; i--;) {
		input_set fewer = c->inputs & ~((input_set)1 << i);

		if (fewer == c->inputs)
			continue;
		double error = design_validate(s->design, BY_ROWS, fewer);

		if (!beats(s, whole, error))
			*c = (struct choice){ c->form, fewer, error };
		TRY(cancel_check(err));
	}
	return 0;
}

static int choose_inputs(const struct form_search *s, struct choice *c, struct error *err)
{
	int added = 1;

	design_set_form(s->design, c->form);
	c->error = design_validate(s->design, BY_ROWS, 0);
	for (int step = 0; added > 0 && step < MOST_STEPS; step++)
		added = add_input(s, c, err);
	TRY(added);
	try_inputs(s, s->of_settings, c);
	try_inputs(s, s->principal, c);
	try_inputs(s, s->all, c);
	TRY(prune(s, c, err));
	/* There are few programs: enough to choose among the forms, but not among all sets of
	 * inputs. */
	c->error += design_validate(s->design, BY_PROGRAMS, c->inputs);
	return 0;
}

/* Keeps, in their order, the forms that do best with all inputs. Gives how many. */
static int shortlist(const struct form_search *s, struct choice *forms, size_t count,
		     struct error *err)
{
	AUTO(folded_rows_release) struct folded_rows rows = { 0 };
	AUTO(design_release) struct design d = { &rows, s->design->settings };
	double errors[MOST_FORMS];
	int kept = 0;

	if (s->training->rows <= FEW_ROWS || count <= SHORTLIST)
		return (int)count;
	folded_rows_init(&rows, s->training, MANY_ROWS);
	for (size_t i = 0; i < count; i++) {
		design_set_form(&d, forms[i].form);
		errors[i] = design_validate(&d, BY_ROWS, s->all) +
			    design_validate(&d, BY_PROGRAMS, s->all);
		TRY(cancel_check(err));
	}
	for (size_t i = 0; i < count; i++) {
		size_t ahead = 0;

		for (size_t j = 0; j < count; j++)
			ahead += j < i ? !beats(s, errors[i], errors[j])
				       : beats(s, errors[j], errors[i]);
		if (ahead < SHORTLIST || !i)
			forms[kept++] = forms[i];
	}
	return kept;
}

/* Of counter / divisor; 0 for a term without a counter. */
static double largest_seen(const struct training *t, const struct model_term *term)
{
	struct model_term bare = { term->counter, term->divisor, NO_COLUMN };
	double most = 0;

	if (term->counter == NO_COLUMN)
		return 0;

	AUTO_FREE double *values = xrealloc(NULL, t->rows, sizeof(double));

	term_in_columns(&bare, t->columns, t->rows, values);
	for (size_t row = 0; row < t->rows; row++)
		most = MAX(most, values[row]);
	return most;
}

int fit_best(const struct training *t, struct fit *out, struct error *err)
{
	AUTO(folded_rows_release) struct folded_rows rows = { 0 };
	struct setting_terms settings;
	AUTO(design_release) struct design d = { &rows, &settings };
	struct form_search s = { t, &d, .principal = principal_counters(t) };
	struct choice forms[MOST_FORMS] = { 0 };
	const struct choice *best = forms;

	TRY(setting_terms_find(t, &settings, err));
	folded_rows_init(&rows, t, t->rows);
	s.input_count = t->counter_count + settings.count;
	s.all = ((input_set)1 << s.input_count) - 1;
	s.of_settings = s.all >> t->counter_count << t->counter_count;

	int count = shortlist(&s, forms, list_forms(t, forms), err);

	TRY(count);
	for (int i = 0; i < count; i++) {
		TRY(choose_inputs(&s, &forms[i], err));
		if (beats(&s, forms[i].error, best->error))
			best = &forms[i];
	}
	design_fit(&d, best->form, best->inputs, out);
	/* Time grows with the work done, but power and the like level off. */
	if (t->law != LAW_TIME && best->error > NEARLY_EXACT)
		vec_each(term, &out->terms)
			term->limit = largest_seen(t, term);
	out->components = (size_t)__builtin_popcountll(s.principal);
	return 0;
}
