/*
 * store/metrics/model/ explains one metric, such as runtime or power, by the counters and by
 * settings such as the number of threads. A plan (plan.h) chooses the target and the possible
 * inputs by their names, and numbers the columns. model_build() gathers the rows that have the
 * target (observations.h), holds every fifth one out, and trains a predictor (predictor.h) on the
 * others. There, fit.h tries forms and sets of inputs by cross-validation, each a least-squares fit
 * with no negative coefficient (design.h, numeric.h), and correction.h learns to correct what
 * remains.
 *
 * The held-out rows give the error for the programs that were measured. holdout.h gives that for a
 * new one, by training anew without each program in turn.
 */
#pragma once

#include "metrics/model/predictor.h"

struct model {
	struct shared shared;
	struct observations observations;
	size_t program; /* the column that tells programs apart, or NO_COLUMN */
	struct predictor predictor;
	struct model_score score; /* in the held-out rows */
};

/* A shared object. Can be cancelled. */
int model_build(const struct snapshot *snapshot, const struct model_plan *plan, struct model **out,
		struct error *err);
size_t model_cost(const struct model *model);

/* Mean predictions of the terms over the training rows, or NaN. */
struct what_if {
	double before;
	double after; /* the other counters having moved by their correlation with this one */
	double alone; /* nothing else having moved */
};

/* Cuts an input by a fraction. */
int model_what_if(const struct model *model, const struct model_plan *plan, size_t column,
		  double cut, struct what_if *out, struct error *err);
