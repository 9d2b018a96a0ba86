/* Why a formula lacks its inputs, for derived.c alone. */
#pragma once

#include "metrics/derived_formulas.h"
#include "metrics/values.h"

/* What became of a term's values. */
struct missing_input {
	uint64_t numbers, negatives;
	bool refused;
	struct buf name, reason; /* of its first metric, and its first missing value */
	double last;
	bool fell;
};

void missing_note(struct missing_input *fate, const struct value *value, double real);
/* These take the fates of all terms. */
bool missing_is_usable(const struct missing_input *fates, size_t term);
void missing_explain(const struct missing_input *fates, const char *metric, struct buf *out);
