/* All that is learnt from one set of training rows, and how well it predicts others. */
#pragma once

#include "metrics/model/correction.h"
#include "metrics/model/training_rows.h"

enum { LEAST_TRAINING_ROWS = 8 };

enum model_outcome { MODEL_FITTED, MODEL_TOO_FEW_ROWS, MODEL_NO_INPUTS, MODEL_CONSTANT };

struct correlation {
	size_t column;
	double spearman; /* with the target; NaN if either is constant */
};

/* Zero is empty. */
struct predictor {
	enum model_outcome outcome;
	struct training_rows rows;
	size_t counters;                      /* how many were offered to the regression */
	VEC(struct correlation) correlations; /* of the inputs, strongest first */
	struct fit fit;
	struct fit baseline; /* with the frequency alone */
	struct correction correction;
};

void predictor_release(struct predictor *p);
size_t predictor_cost(const struct predictor *p);
/*
 * `program` is the column that tells programs apart, or NO_COLUMN. Having too little to fit is an
 * outcome, not a failure. Can be cancelled.
 */
int predictor_train(struct predictor *p, const struct observations *o,
		    const struct model_plan *plan, size_t program, struct row_test test,
		    struct error *err);

/* Each is NaN if there is none. */
struct prediction {
	double value;
	double of_terms; /* without their limits, and the correction by the nearest training rows */
	double baseline;
};

struct prediction predictor_predict(const struct predictor *p, uint64_t row, const double *values);

/* Mean relative errors, over the rows that have a prediction and whose target is not 0. */
struct model_score {
	uint64_t rows;
	struct prediction errors;
};

void model_score_add(struct model_score *score, struct prediction predicted, double actual);
