/*
 * The method, which builds on MuMMI's and for settings on Extra-P's:
 *
 * 1. Every fifth row is held out of all fitting and selection. Eight training rows are needed, and
 *    of over 8,000 an even sample is used.
 * 2. The inputs are the 48 counters or ratios that correlate best with the target, the clock
 *    frequency f, and numeric settings. Ids, rates, and other columns of power, energy, temperature
 *    or time would give the target away, so they are inputs only if from/ names them.
 * 3. A term is a counter or its square root (raw, per cycle, per time or per setting) times a power
 *    of f. There are also up to three products of p^i * log2(p)^j for settings p, and an intercept,
 *    with 1/f for time, or f and f^3 for power.
 * 4. Non-negative least squares on relative errors fits the terms. Five-fold cross-validation, and
 *    leaving programs out, choose among them. The simpler model wins a near tie.
 * 5. A correction damps a counter beyond the largest in training, and adds how far off the three
 *    nearest training rows were, if that helps.
 */
#include "metrics/model/model.h"

#include "metrics/model/value_folds.h"

struct model_judge {
	struct model *model;
	size_t target;
};

/* How the training rows divide by a label that may tell programs apart. */
struct label_census {
	size_t column;
	struct value_folds values;
	uint64_t labelled;
	bool repeats; /* a label that is new in every row tells no more than the held-out rows */
};

typedef VEC(struct label_census) label_censuses;

static void model_destroy(void *object)
{
	struct model *m = object;

	predictor_release(&m->predictor);
	observations_release(&m->observations);
	free(m);
}

size_t model_cost(const struct model *m)
{
	return sizeof(*m) + spool_cost(&m->observations.spool) +
	       3 * m->observations.texts.text.cap + predictor_cost(&m->predictor);
}

static int count_labels(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	vec_each(census, (label_censuses *)context) {
		if (is_held_out(row) || isnan(values[census->column]))
			continue;
		census->labelled++;
		census->repeats |=
			value_place(&census->values, values[census->column]) < census->values.count;
		value_folds_add(&census->values, values[census->column]);
	}
	return 0;
}

/* Of the labels that most rows have, with several values, the one whose name is likeliest. */
static int find_program(struct model *m, const struct model_plan *plan, struct error *err)
{
	AUTO_FREE label_censuses censuses = { 0 };
	enum program_likelihood best = NO_PROGRAM;

	for (size_t i = 0; i < plan->columns.len; i++)
		if (plan->columns.at[i].likelihood)
			vec_push(&censuses, (struct label_census){ i });
	TRY(observations_each(&m->observations, count_labels, &censuses, err));
	m->program = NO_COLUMN;
	vec_each(census, &censuses) {
		enum program_likelihood likelihood = plan->columns.at[census->column].likelihood;

		if (likelihood > best && census->values.count > 1 && census->repeats &&
		    census->labelled * 2 > m->observations.training) {
			best = likelihood;
			m->program = census->column;
		}
	}
	return 0;
}

static bool is_training(UNUSED const void *context, uint64_t row, UNUSED const double *values)
{
	return !is_held_out(row);
}

static int judge_row(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	const struct model_judge *j = context;

	if (is_held_out(row))
		model_score_add(&j->model->score,
				predictor_predict(&j->model->predictor, row, values),
				values[j->target]);
	return 0;
}

int model_build(const struct snapshot *snapshot, const struct model_plan *plan, struct model **out,
		struct error *err)
{
	AUTO_DROP struct model *m = NEW(struct model);

	shared_init(&m->shared, model_destroy);
	TRY(observations_gather(&m->observations, snapshot, plan, err));
	TRY(find_program(m, plan, err));
	TRY(predictor_train(&m->predictor, &m->observations, plan, m->program,
			    (struct row_test){ is_training }, err));
	TRY(observations_each(&m->observations, judge_row, &(struct model_judge){ m, plan->target },
			      err));
	*out = TAKE(m);
	return 0;
}
