/* Why a formula lacks its inputs, for derived.c alone. */
#pragma once

#include "metrics/derived_formulas.h"
#include "metrics/values.h"

/* What became of a term's values. */
struct fate {
	uint64_t numbers, negatives;
	bool refused;
	struct buf name, reason; /* of its first metric, and its first missing value */
	double last;
	bool fell;
};

void fate_note(struct fate *fate, const struct value *value, double real);
/* These take the fates of all terms. */
bool fate_is_usable(const struct fate *fates, size_t term);
void fates_explain(const struct fate *fates, const char *metric, struct buf *out);
