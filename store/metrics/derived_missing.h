/* Why a formula lacks its inputs, for derived.c alone. */
#pragma once

#include "metrics/derived_formulas.h"
#include "metrics/values.h"

/* What became of a term's values. */
struct term_history {
	uint64_t numbers, negatives;
	bool refused;
	struct buf name, reason; /* of its first metric, and its first missing value */
	double last;
	bool fell;
};

void derived_missing_note(struct term_history *history, const struct value *value, double real);
/* These take the histories of all terms. */
bool derived_missing_is_usable(const struct term_history *histories, size_t term);
void derived_missing_explain(const struct term_history *histories, const char *metric,
			     struct buf *out);
