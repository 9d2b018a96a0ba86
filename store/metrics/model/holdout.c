#include "metrics/model/holdout.h"

#include "base/parallel_for.h"

struct holdout_pass {
	struct holdout *holdout;
	const struct model *model;
	const struct model_plan *plan;
	struct observations
		*sample; /* as many rows as the fits can use, so that each reads no more */
	/* By each value's place among the listed ones. */
	struct value_rows {
		uint64_t all, seen, taken;
	} * rows;
	size_t fold;
};

static void holdout_destroy(void *object)
{
	struct holdout *h = object;

	for (size_t i = 0; i < h->fold_count; i++)
		predictor_release(&h->predictors[i]);
	free(h);
}

size_t holdout_cost(const struct holdout *h)
{
	size_t cost = sizeof(*h);

	for (size_t i = 0; i < h->fold_count; i++)
		cost += predictor_cost(&h->predictors[i]);
	return cost;
}

static size_t fold_of(const struct holdout *h, const double *values)
{
	return value_fold(&h->values, values[h->column], h->fold_count);
}

struct prediction holdout_predict(const struct holdout *h, uint64_t row, const double *values)
{
	return predictor_predict(&h->predictors[fold_of(h, values)], row, values);
}

static int list_value(UNUSED uint64_t row, const double *values, void *context,
		      UNUSED struct error *err)
{
	const struct holdout_pass *pass = context;
	struct holdout *h = pass->holdout;

	value_folds_add(&h->values, values[h->column]);
	pass->rows[value_place(&h->values, values[h->column])].all++;
	return 0;
}

/* Takes each value's rows evenly and by its share, but more of a rare one's. */
static int sample_row(uint64_t row, const double *values, void *context, struct error *err)
{
	const struct holdout_pass *pass = context;
	const struct holdout *h = pass->holdout;
	const struct observations *o = &pass->model->observations;
	struct value_rows *rows = &pass->rows[value_place(&h->values, values[h->column])];
	uint64_t in_all = MOST_TRAINING_ROWS * h->fold_count / MAX(h->fold_count - 1, 1);
	uint64_t wanted =
		MAX(rows->all * in_all / (o->training + o->held_out), in_all / 2 / h->values.count);

	if (++rows->seen * MIN(wanted, rows->all) / rows->all == rows->taken)
		return 0;
	rows->taken++;
	return observations_add(pass->sample, row, values, err);
}

static bool is_in_other_fold(const void *context, UNUSED uint64_t row, const double *values)
{
	const struct holdout_pass *pass = context;

	return fold_of(pass->holdout, values) != pass->fold;
}

static int judge_row(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	const struct holdout_pass *pass = context;
	struct holdout *h = pass->holdout;
	struct prediction predicted = holdout_predict(h, row, values);

	model_score_add(&h->score, predicted, values[pass->plan->target]);
	model_score_add(&h->of_values[value_place(&h->values, values[h->column])], predicted,
			values[pass->plan->target]);
	return 0;
}

static int train_fold(void *context, UNUSED unsigned member, size_t fold, struct error *err)
{
	struct holdout_pass pass = *(const struct holdout_pass *)context;
	struct holdout *h = pass.holdout;
	/* Each fit prepares for new values of this label, unless it is a number such as threads. */
	size_t program = pass.plan->columns.at[h->column].is_text ? h->column : pass.model->program;

	pass.fold = fold;
	TRY(predictor_train(&h->predictors[fold], pass.sample, pass.plan, program,
			    (struct row_test){ is_in_other_fold, &pass }, err));
	training_rows_release(&h->predictors[fold].rows);
	return 0;
}

int holdout_build(const struct model *model, const struct model_plan *plan, size_t column,
		  struct holdout **out, struct error *err)
{
	AUTO_DROP struct holdout *h = NEW(struct holdout);
	AUTO(observations_release) struct observations sample = { .columns = plan->columns.len };
	struct value_rows rows[LISTED_VALUES + 1] = { 0 };
	struct holdout_pass pass = { h, model, plan, &sample, rows };

	shared_init(&h->shared, holdout_destroy);
	h->column = column;
	TRY(observations_each(&model->observations, list_value, &pass, err));
	h->fold_count = MIN(h->values.count, MOST_HOLDOUT_FOLDS);
	TRY(observations_each(&model->observations, sample_row, &pass, err));
	TRY(parallel_for(0, h->fold_count, train_fold, &pass, err));
	TRY(observations_each(&model->observations, judge_row, &pass, err));
	*out = TAKE(h);
	return 0;
}
