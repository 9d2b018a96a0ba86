#include "metrics/model/holdout.h"

struct holdout_pass {
	struct holdout *holdout;
	size_t target, fold;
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
	struct holdout *h = context;

	value_folds_add(&h->values, values[h->column]);
	return 0;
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

	model_score_add(&h->score, predicted, values[pass->target]);
	model_score_add(&h->of_values[value_place(&h->values, values[h->column])], predicted,
			values[pass->target]);
	return 0;
}

int holdout_build(const struct model *model, const struct model_plan *plan, size_t column,
		  struct holdout **out, struct error *err)
{
	AUTO_DROP struct holdout *h = NEW(struct holdout);
	struct holdout_pass pass = { h, plan->target };
	/* Each fit prepares for new values of this label, unless it is a number such as threads. */
	size_t program = plan->columns.at[column].is_text ? column : model->program;

	shared_init(&h->shared, holdout_destroy);
	h->column = column;
	TRY(observations_each(&model->observations, list_value, h, err));
	h->fold_count = MIN(h->values.count, MOST_HOLDOUT_FOLDS);
	for (; pass.fold < h->fold_count; pass.fold++) {
		struct predictor *p = &h->predictors[pass.fold];

		TRY(predictor_train(p, &model->observations, plan, program,
				    (struct row_test){ is_in_other_fold, &pass }, err));
		training_rows_release(&p->rows);
	}
	TRY(observations_each(&model->observations, judge_row, &pass, err));
	*out = TAKE(h);
	return 0;
}
