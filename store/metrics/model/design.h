/* The training rows in one form, ready to be fitted with any set of the inputs. */
#pragma once

#include "metrics/model/numeric.h"
#include "metrics/model/setting_terms.h"

/* Bit i stands for training.counters[i], and the bits after those for the terms of settings. */
typedef uint64_t input_set;

/* One way to split the rows into folds, each of which is predicted from the others. */
struct validation {
	const uint8_t *folds; /* for each row */
	size_t fold_count;
	struct moments without[FOLDS];
};

struct design {
	const struct training *training;
	struct model_form form;
	VEC(struct model_term) terms;
	VEC(input_set)
	owners;    /* For each term, the input that brings it; 0 if it is always there. */
	double *x; /* terms by rows */
	uint8_t *row_folds;
	struct validation of_rows, of_programs;
};

void design_init(struct design *d, const struct training *t, const struct setting_terms *settings,
		 struct model_form form);
void design_release(struct design *d);
/* The mean relative error for rows that a fit has not seen. */
double design_validate(const struct design *d, input_set inputs);
/* The same for programs that a fit has not seen; 0 if nothing tells programs apart. */
double design_validate_programs(const struct design *d, input_set inputs);
/* Fits all rows. */
void design_fit(const struct design *d, input_set inputs, struct fit *out);
