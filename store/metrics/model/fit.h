/* Chooses a model's form and counters by cross-validation, and fits it. Sees only training rows. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/error.h"

#define NO_COLUMN SIZE_MAX

enum { MOST_COUNTERS = 48, FOLDS = 5 };

/* Which functions of the frequency stand alone in a model. */
enum clock_law { LAW_TIME = 1, LAW_POWER = 2, LAW_ANY = LAW_TIME | LAW_POWER };

struct training {
	size_t rows;
	const double *target;
	const double *const *columns;
	/* The rest are indices of columns, which have a value in every row. */
	size_t counters[MOST_COUNTERS];
	size_t counter_count;
	size_t frequency, cycles, seconds; /* above 0 in every row; or NO_COLUMN */
	enum clock_law law;
};

/* counter / divisor * frequency^power. Either of the first two may be NO_COLUMN, which is 1. */
struct model_term {
	size_t counter, divisor;
	int power;
	double coefficient;
	double share; /* of the sum of the predictions for the training rows */
};

struct model_form {
	size_t divisor;
	int powers[2]; /* each counter has a term for each */
	size_t power_count;
	bool relative; /* rows are weighted by 1 / target */
};

struct fit {
	struct model_form form;
	size_t frequency;
	VEC(struct model_term) terms; /* those above 0, largest share first */
	double error;                 /* in validation, as a fraction */
	size_t components;            /* how many hold VARIANCE_KEPT of the counters' variance */
};

#define VARIANCE_KEPT 0.95

void fit_release(struct fit *fit);
/* Needs at least FOLDS rows. `out` starts as zero. Can be cancelled. */
int fit_best(const struct training *t, struct fit *out, struct error *err);
/* `row` has a value for each column. NaN if one that is needed is NaN, or a divisor is 0. */
double fit_predict(const struct fit *fit, const double *row);
