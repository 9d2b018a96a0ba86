/* The training rows in one form, ready to be fitted with any set of the counters. */
#pragma once

#include "metrics/model/fit.h"
#include "metrics/model/numeric.h"

/* Bit i stands for training.counters[i]. */
typedef uint64_t counter_set;

struct design {
	const struct training *training;
	struct model_form form;
	VEC(struct model_term) terms; /* those without a counter, then each counter's */
	size_t fixed;                 /* how many have no counter */
	double *x;                    /* rows by terms */
	bool positive;                /* every target is above 0 */
	struct moments all, without[FOLDS];
};

void design_init(struct design *d, const struct training *t, struct model_form form);
void design_release(struct design *d);
/* The mean relative error of predicting each fold from the others. */
double design_validate(const struct design *d, counter_set counters);
/* Fits all rows. */
void design_fit(const struct design *d, counter_set counters, struct fit *out);
bool targets_positive(const struct training *t);
