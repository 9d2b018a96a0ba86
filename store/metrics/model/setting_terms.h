/*
 * Finds how the target grows with settings such as threads and size, as a sum of a few products of
 * p^i * log2(p)^j. This is the family of functions that Extra-P fits.
 */
#pragma once

#include "metrics/model/fit.h"

enum { MOST_SETTING_TERMS = 3 };

struct setting_terms {
	struct model_term at[MOST_SETTING_TERMS]; /* without coefficients */
	size_t count;
};

/* Can be cancelled. */
int setting_terms_find(const struct training *t, struct setting_terms *out, struct error *err);
