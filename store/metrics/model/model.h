/*
 * store/metrics/model/ explains one metric, such as runtime or power, by the counters, after MuMMI.
 * A plan (plan.h) chooses the target and the possible inputs by their names, and numbers the
 * columns. model_build() gathers the rows that have the target (observations.h), and holds every
 * fifth one out. On the others, fit.h tries forms and sets of counters by cross-validation, each a
 * least-squares fit with no negative coefficient (design.h, numeric.h). The held-out rows then give
 * the model's error, beside that of a model without counters.
 */
#pragma once

#include "metrics/model/observations.h"

enum { LEAST_TRAINING_ROWS = 8 };

enum model_outcome { MODEL_FITTED, MODEL_TOO_FEW_ROWS, MODEL_NO_INPUTS, MODEL_CONSTANT };

struct correlation {
	size_t column;
	double spearman; /* with the target; NaN if either is constant */
};

struct model {
	struct shared shared;
	enum model_outcome outcome;
	struct observations observations;
	/* The training rows in use: for each column, `rows` values, or NULL if it was left out. */
	double **columns;
	size_t rows;
	uint64_t sampled; /* how many were taken, before those with gaps were dropped */
	size_t sparse;    /* inputs left out for their gaps */
	size_t counters;  /* inputs offered to the regression, besides the frequency */
	VEC(struct correlation) correlations; /* of the inputs, strongest first */
	struct fit fit, baseline;             /* the second has no counters */
	/* Over the `judged` held-out rows that both predict, and whose target is not 0. */
	double error, baseline_error;
	uint64_t judged;
};

/* A shared object. Having too little to fit is an outcome, not a failure. Can be cancelled. */
int model_build(const struct snapshot *snapshot, const struct model_plan *plan, struct model **out,
		struct error *err);
size_t model_cost(const struct model *model);

/* Mean predictions over the training rows, or NaN. */
struct what_if {
	double before;
	double after; /* the other counters having moved by their correlation with this one */
	double alone; /* nothing else having moved */
};

/* Cuts an input by a fraction. */
int model_what_if(const struct model *model, const struct model_plan *plan, size_t column,
		  double cut, struct what_if *out, struct error *err);
