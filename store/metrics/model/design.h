/* The training rows in one form, ready to be fitted with any set of the inputs. */
#pragma once

#include "metrics/model/folded_rows.h"
#include "metrics/model/numeric.h"
#include "metrics/model/setting_terms.h"

/* Bit i stands for training.counters[i], and the bits after those for the terms of settings. */
typedef uint64_t input_set;

struct design_term {
	struct model_term term;
	input_set owner; /* the input that brings it; 0 if it is always there */
};

/* Set `rows` and `settings`; the rest starts as zero. One serves form after form. */
struct design {
	const struct folded_rows *rows;
	const struct setting_terms *settings;
	struct model_form form;
	VEC(struct design_term) terms;
	VEC(double) x;                         /* terms by rows, weighted */
	struct moments without[SPLITS][FOLDS]; /* of all rows but each fold's */
};

void design_release(struct design *d);
void design_set_form(struct design *d, struct model_form form);
/* The mean relative error for rows or programs that a fit has not seen; 0 without programs. */
double design_validate(const struct design *d, enum fold_split split, input_set inputs);
/* Fits all rows in a form. After this, it cannot validate until it is given a form again. */
void design_fit(struct design *d, struct model_form form, input_set inputs, struct fit *out);
