/*
 * Predicts each row by a fit that saw no row with its value of a label. The values are dealt into
 * folds, and each fold's predictor is chosen and fitted from the start on the rows of the others.
 */
#pragma once

#include "metrics/model/model.h"
#include "metrics/model/value_folds.h"

enum { MOST_HOLDOUT_FOLDS = 10 };

struct holdout {
	struct shared shared;
	size_t column;
	struct value_folds values;
	size_t fold_count;
	struct predictor predictors[MOST_HOLDOUT_FOLDS];
	struct model_score score;
	struct model_score of_values[LISTED_VALUES + 1]; /* the last is that of the unlisted ones */
};

/* A shared object. Can be cancelled. */
int holdout_build(const struct model *model, const struct model_plan *plan, size_t column,
		  struct holdout **out, struct error *err);
size_t holdout_cost(const struct holdout *h);
struct prediction holdout_predict(const struct holdout *h, uint64_t row, const double *values);
