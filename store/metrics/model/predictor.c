#include "metrics/model/predictor.h"

#include <math.h>

#include "base/cancel.h"
#include "metrics/model/numeric.h"
#include "metrics/model/value_folds.h"

enum { FEW_INPUTS = 3, FEW_STEPS = 32 /* of a sweep */ };

void predictor_release(struct predictor *p)
{
	training_rows_release(&p->rows);
	vec_release(&p->correlations);
	fit_release(&p->fit);
	fit_release(&p->baseline);
	correction_release(&p->correction);
}

size_t predictor_cost(const struct predictor *p)
{
	return training_rows_cost(&p->rows) + p->correction.tree.cap * sizeof(struct known_row) +
	       p->fit.terms.cap * sizeof(struct model_term);
}

static double strength(const struct correlation *c)
{
	return isnan(c->spearman) ? -1 : fabs(c->spearman);
}

static int by_strength(const void *left, const void *right)
{
	const struct correlation *a = left;
	const struct correlation *b = right;

	return strength(a) != strength(b) ? COMPARE(strength(b), strength(a))
					  : COMPARE(a->column, b->column);
}

static int correlate(struct predictor *p, const struct model_plan *plan, struct error *err)
{
	const struct training_rows *r = &p->rows;
	AUTO_FREE double *ranks = ranks_of(r->columns[plan->target], r->count);

	for (size_t i = 0; i < plan->columns.len; i++) {
		if (!r->columns[i] || !role_is_input(plan->columns.at[i].role))
			continue;
		vec_push(&p->correlations,
			 (struct correlation){ i, spearman(ranks, r->columns[i], r->count) });
		TRY(cancel_check(err));
	}
	vec_sort(&p->correlations, by_strength);
	return 0;
}

static bool varies(const struct training_rows *r, size_t column)
{
	for (size_t i = 1; i < r->count; i++)
		if (r->columns[column][i] != r->columns[column][0])
			return true;
	return false;
}

static bool is_positive(const struct training_rows *r, size_t column)
{
	for (size_t i = 0; r->columns[column] && i < r->count; i++)
		if (r->columns[column][i] <= 0)
			return false;
	return r->columns[column];
}

/* A column of unknown meaning, such as `n`, may be what a sweep has varied. */
static bool may_be_setting(const struct predictor *p, const struct plan_column *column,
			   size_t index)
{
	struct value_folds values = { 0 };

	if (column->role != ROLE_COUNTER || column->kind != QUANTITY_OTHER)
		return false;
	for (size_t i = 0; i < p->rows.count && values.count <= FEW_STEPS; i++)
		value_folds_add(&values, p->rows.columns[index][i]);
	return p->correlations.len <= FEW_INPUTS ||
	       (values.count <= FEW_STEPS && values.count * 2 <= p->rows.count);
}

static void sort_inputs(struct training *t, const struct predictor *p,
			const struct model_plan *plan)
{
	vec_each(c, &p->correlations) {
		enum model_role role = plan->columns.at[c->column].role;

		if (isnan(c->spearman))
			break;
		if (t->frequency == NO_COLUMN && role == ROLE_FREQUENCY)
			t->frequency = c->column;
		else if (role == ROLE_SETTING && t->setting_count < MOST_SETTINGS &&
			 is_positive(&p->rows, c->column))
			t->settings[t->setting_count++] = c->column;
		else if (t->counter_count < MOST_COUNTERS)
			t->counters[t->counter_count++] = c->column;
	}
	for (size_t i = 0; i < t->counter_count && t->setting_count < FEW_INPUTS; i++)
		if (may_be_setting(p, &plan->columns.at[t->counters[i]], t->counters[i]) &&
		    is_positive(&p->rows, t->counters[i]))
			t->settings[t->setting_count++] = t->counters[i];
}

static struct training describe_training(const struct predictor *p, const struct model_plan *plan)
{
	const struct training_rows *r = &p->rows;
	enum quantity_kind kind = plan->columns.at[plan->target].kind;
	struct training t = { r->count,
			      r->columns[plan->target],
			      is_positive(r, plan->target),
			      LAW_ANY,
			      .columns = (const double *const *)r->columns,
			      .frequency = NO_COLUMN,
			      .cycles = NO_COLUMN,
			      .seconds = NO_COLUMN };

	if (kind == QUANTITY_TIME || kind == QUANTITY_POWER)
		t.law = kind == QUANTITY_TIME ? LAW_TIME : LAW_POWER;
	sort_inputs(&t, p, plan);
	for (size_t i = plan->columns.len; i--;) {
		if (i == plan->target || !is_positive(r, i) || !varies(r, i))
			continue;
		t.cycles = plan->columns.at[i].cycles ? i : t.cycles;
		t.seconds = plan->columns.at[i].duration ? i : t.seconds;
	}
	return t;
}

/* Fills in a fold for each row. Gives how many folds, or 0 if one would leave too few rows. */
static size_t fold_programs(const double *programs, size_t rows, uint8_t *out)
{
	struct value_folds values = { 0 };
	size_t sizes[FOLDS] = { 0 };

	for (size_t i = 0; i < rows; i++) {
		value_folds_add(&values, programs[i]);
		out[i] = (uint8_t)value_fold(&values, programs[i], FOLDS);
		if (rows - ++sizes[out[i]] < LEAST_TRAINING_ROWS)
			return 0;
	}
	return MIN(values.count, FOLDS);
}

/* Gives the outcome. */
static int learn(struct predictor *p, const struct model_plan *plan, size_t program,
		 struct error *err)
{
	const struct training_rows *r = &p->rows;

	if (r->count < LEAST_TRAINING_ROWS)
		return MODEL_TOO_FEW_ROWS;
	if (!varies(r, plan->target))
		return MODEL_CONSTANT;
	TRY(correlate(p, plan, err));

	AUTO_FREE uint8_t *folds = xcalloc(r->count, 1);
	struct training t = describe_training(p, plan);

	p->counters = t.counter_count;
	if (!t.counter_count && !t.setting_count && t.frequency == NO_COLUMN)
		return MODEL_NO_INPUTS;
	t.program_folds = folds;
	if (program != NO_COLUMN && r->columns[program])
		t.program_fold_count = fold_programs(r->columns[program], r->count, folds);
	TRY(fit_best(&t, &p->fit, err));
	TRY(correction_learn(&p->correction, &t, r->numbers, &p->fit, err));
	t.counter_count = t.setting_count = 0;
	TRY(fit_best(&t, &p->baseline, err));
	return MODEL_FITTED;
}

int predictor_train(struct predictor *p, const struct observations *o,
		    const struct model_plan *plan, size_t program, struct row_test test,
		    struct error *err)
{
	TRY(training_rows_take(&p->rows, o, plan, program, test, err));

	int outcome = learn(p, plan, program, err);

	TRY(outcome);
	p->outcome = (enum model_outcome)outcome;
	return 0;
}

struct prediction predictor_predict(const struct predictor *p, uint64_t row, const double *values)
{
	if (p->outcome != MODEL_FITTED)
		return (struct prediction){ NAN, NAN, NAN };

	double factor = correction_factor(&p->correction, row, values);

	return (struct prediction){ fit_predict(&p->fit, values, WITHIN_LIMITS) * factor,
				    fit_predict(&p->fit, values, AS_WRITTEN),
				    fit_predict(&p->baseline, values, AS_WRITTEN) };
}

void model_score_add(struct model_score *score, struct prediction predicted, double actual)
{
	struct prediction *mean = &score->errors;

	if (!isfinite(predicted.value / actual) || !isfinite(predicted.baseline / actual))
		return;

	double rows = (double)++score->rows;

	mean->value += (fabs(predicted.value / actual - 1) - mean->value) / rows;
	mean->of_terms += (fabs(predicted.of_terms / actual - 1) - mean->of_terms) / rows;
	mean->baseline += (fabs(predicted.baseline / actual - 1) - mean->baseline) / rows;
}
