#include "metrics/model/model.h"

#include <math.h>

#include "base/cancel.h"
#include "metrics/model/numeric.h"

enum { MOST_ROWS = 8000, MOST_CELLS = 1 << 20, MOST_INPUTS = 512 };
#define LEAST_COMPLETE 0.75 /* of the rows, which gaps in the inputs may not reduce further */

struct model_candidate {
	size_t column;
	uint64_t present;
};

struct model_build {
	struct model *model;
	const struct model_plan *plan;
	VEC(struct model_candidate)
	kept;          /* the target, then the inputs with the fewest gaps first */
	uint64_t seen; /* training rows */
};

static void model_destroy(void *object)
{
	struct model *m = object;

	for (size_t i = 0; m->columns && i < m->observations.columns; i++)
		free(m->columns[i]);
	free((void *)m->columns);
	observations_release(&m->observations);
	vec_release(&m->correlations);
	fit_release(&m->fit);
	fit_release(&m->baseline);
	free(m);
}

size_t model_cost(const struct model *m)
{
	size_t cost = sizeof(*m) + spool_cost(&m->observations.spool);

	for (size_t i = 0; m->columns && i < m->observations.columns; i++)
		cost += (2 + (m->columns[i] ? m->sampled : 0)) * sizeof(double);
	return cost;
}

static void building_release(struct model_build *b)
{
	vec_release(&b->kept);
}

static int by_presence(const void *left, const void *right)
{
	const struct model_candidate *a = left;
	const struct model_candidate *b = right;

	return a->present != b->present ? COMPARE(b->present, a->present)
					: COMPARE(a->column, b->column);
}

static int take_row(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	struct model_build *b = context;
	struct model *m = b->model;

	if (is_held_out(row) || ++b->seen * m->sampled / m->observations.training == m->rows)
		return 0;
	vec_each(c, &b->kept)
		m->columns[c->column][m->rows] = values[c->column];
	m->rows++;
	return 0;
}

static int take_sample(struct model_build *b, struct error *err)
{
	struct model *m = b->model;

	vec_push(&b->kept, (struct model_candidate){ b->plan->target, UINT64_MAX });
	for (size_t i = 0; i < b->plan->columns.len; i++)
		if (i != b->plan->target && m->observations.present[i])
			vec_push(&b->kept,
				 (struct model_candidate){ i, m->observations.present[i] });
	vec_sort(&b->kept, by_presence);
	m->sparse = b->kept.len - MIN(b->kept.len, MOST_INPUTS + 1);
	b->kept.len -= m->sparse;
	m->sampled = MIN(m->observations.training, MIN(MOST_ROWS, MOST_CELLS / b->kept.len));
	m->columns = (double **)xcalloc(b->plan->columns.len, sizeof(double *));
	vec_each(c, &b->kept)
		m->columns[c->column] = xcalloc(m->sampled + 1, sizeof(double));
	return observations_each(&m->observations, take_row, b, err);
}

/* Leaves out the inputs with many gaps, and then the rows in which another has one. */
static void close_gaps(struct model_build *b)
{
	struct model *m = b->model;
	AUTO_FREE bool *gap = xcalloc(m->rows + 1, sizeof(bool));
	size_t complete = m->rows;
	size_t fullest = 0;

	for (size_t k = 1; k < b->kept.len; k++) {
		double **column = &m->columns[b->kept.at[k].column];
		size_t left = 0;

		for (size_t i = 0; i < m->rows; i++)
			left += !gap[i] && !isnan((*column)[i]);
		fullest = MAX(fullest, left);
		if ((double)left < LEAST_COMPLETE * (double)fullest) {
			free(TAKE(*column));
			m->sparse++;
			continue;
		}
		for (size_t i = 0; i < m->rows; i++)
			gap[i] |= isnan((*column)[i]);
		complete = left;
	}
	vec_each(c, &b->kept)
		for (size_t i = 0, to = 0; m->columns[c->column] && i < m->rows; i++)
			if (!gap[i])
				m->columns[c->column][to++] = m->columns[c->column][i];
	m->rows = complete;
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

static int correlate(struct model *m, const struct model_plan *plan, struct error *err)
{
	for (size_t i = 0; i < plan->columns.len; i++) {
		enum model_role role = plan->columns.at[i].role;

		if (!m->columns[i] || (role != ROLE_COUNTER && role != ROLE_FREQUENCY))
			continue;
		vec_push(&m->correlations,
			 (struct correlation){
				 i, spearman(m->columns[i], m->columns[plan->target], m->rows) });
		TRY(cancel_check(err));
	}
	vec_sort(&m->correlations, by_strength);
	return 0;
}

static bool varies(const double *column, size_t rows)
{
	for (size_t i = 1; i < rows; i++)
		if (column[i] != column[0])
			return true;
	return false;
}

static bool can_divide(const struct model *m, size_t column)
{
	for (size_t i = 0; m->columns[column] && i < m->rows; i++)
		if (m->columns[column][i] <= 0)
			return false;
	return m->columns[column] && varies(m->columns[column], m->rows);
}

static struct training choose_inputs(const struct model *m, const struct model_plan *plan)
{
	enum quantity_kind kind = plan->columns.at[plan->target].kind;
	struct training t = { m->rows,
			      m->columns[plan->target],
			      (const double *const *)m->columns,
			      .frequency = NO_COLUMN,
			      .cycles = NO_COLUMN,
			      .seconds = NO_COLUMN,
			      .law = LAW_ANY };

	if (kind == QUANTITY_TIME || kind == QUANTITY_POWER)
		t.law = kind == QUANTITY_TIME ? LAW_TIME : LAW_POWER;
	vec_each(c, &m->correlations) {
		if (isnan(c->spearman))
			break;
		if (t.frequency == NO_COLUMN && plan->columns.at[c->column].role == ROLE_FREQUENCY)
			t.frequency = c->column;
		else if (t.counter_count < MOST_COUNTERS)
			t.counters[t.counter_count++] = c->column;
	}
	for (size_t i = plan->columns.len; i--;) {
		if (i == plan->target || !can_divide(m, i))
			continue;
		t.cycles = plan->columns.at[i].cycles ? i : t.cycles;
		t.seconds = plan->columns.at[i].duration ? i : t.seconds;
	}
	return t;
}

static int judge_row(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	struct model_build *b = context;
	struct model *m = b->model;
	double actual = values[b->plan->target];

	if (!is_held_out(row))
		return 0;

	double error = fabs(fit_predict(&m->fit, values) / actual - 1);
	double baseline = fabs(fit_predict(&m->baseline, values) / actual - 1);

	if (isfinite(error) && isfinite(baseline)) {
		m->judged++;
		m->error += (error - m->error) / (double)m->judged;
		m->baseline_error += (baseline - m->baseline_error) / (double)m->judged;
	}
	return 0;
}

/* Gives the outcome. */
static int train(struct model_build *b, struct error *err)
{
	struct model *m = b->model;

	TRY(take_sample(b, err));
	close_gaps(b);
	if (m->rows < LEAST_TRAINING_ROWS)
		return MODEL_TOO_FEW_ROWS;
	if (!varies(m->columns[b->plan->target], m->rows))
		return MODEL_CONSTANT;
	TRY(correlate(m, b->plan, err));

	struct training t = choose_inputs(m, b->plan);

	m->counters = t.counter_count;
	if (!t.counter_count && t.frequency == NO_COLUMN)
		return MODEL_NO_INPUTS;
	TRY(fit_best(&t, &m->fit, err));
	t.counter_count = 0;
	t.cycles = t.seconds = NO_COLUMN;
	TRY(fit_best(&t, &m->baseline, err));
	TRY(observations_each(&m->observations, judge_row, b, err));
	return MODEL_FITTED;
}

int model_build(const struct snapshot *snapshot, const struct model_plan *plan, struct model **out,
		struct error *err)
{
	AUTO_DROP struct model *m = NEW(struct model);
	AUTO(building_release) struct model_build b = { m, plan };

	shared_init(&m->shared, model_destroy);
	TRY(observations_gather(&m->observations, snapshot, plan, err));

	int outcome = train(&b, err);

	TRY(outcome);
	m->outcome = (enum model_outcome)outcome;
	*out = TAKE(m);
	return 0;
}
