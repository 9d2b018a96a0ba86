/* Chooses a model's form and inputs by cross-validation, and fits it. Sees only training rows. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "metrics/model/term.h"

enum { MOST_COUNTERS = 48, FOLDS = 5 };

/* Which functions of the frequency stand alone in a model. */
enum clock_law { LAW_TIME = 1, LAW_POWER = 2, LAW_ANY = LAW_TIME | LAW_POWER };

struct training {
	size_t rows;
	const double *target;
	bool positive; /* every target is above 0 */
	enum clock_law law;
	/* If a label tells programs apart: each row's fold, which has all rows of its program. */
	const uint8_t *program_folds;
	size_t program_fold_count; /* 0, or 2 to FOLDS */
	const double *const *columns;
	/* The rest are indices of columns, which have a value in every row. */
	size_t counters[MOST_COUNTERS];
	size_t counter_count;
	size_t settings[MOST_SETTINGS]; /* above 0 in every row */
	size_t setting_count;
	size_t frequency, cycles, seconds; /* likewise; or NO_COLUMN */
};

/* What terms each counter has. */
struct model_form {
	size_t divisor;
	struct counter_shape {
		int power; /* of the frequency */
		bool root;
	} shapes[2];
	size_t shape_count;
};

struct fit {
	struct model_form form;
	size_t frequency;
	VEC(struct model_term) terms; /* those above 0, largest share first */
	size_t components;            /* how many hold VARIANCE_KEPT of the counters' variance */
};

#define VARIANCE_KEPT 0.95

void fit_release(struct fit *fit);
/* Needs at least FOLDS rows. `out` starts as zero. Can be cancelled. */
int fit_best(const struct training *t, struct fit *out, struct error *err);
/* `row` has a value for each column. NaN if one that is needed is NaN, or a divisor is 0. */
double fit_predict(const struct fit *fit, const double *row, enum term_reach reach);

/* Whether a more complicated model is worth it. With few rows, a small gain is chance. */
bool error_beats(size_t rows, double error, double simpler);
