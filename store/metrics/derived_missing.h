/* Why a formula lacks its inputs, for the files of a derivation alone. */
#pragma once

#include <math.h>

#include "base/buf.h"
#include "metrics/derived_formulas.h"

/* What became of a term's values. */
struct term_history {
	uint64_t numbers, negatives;
	bool refused;
	struct buf name, reason; /* of its first metric, and its first missing value */
	double last;
	bool fell;
};

/* A missing value is NaN, and has a reason. */
static inline void derived_missing_note(struct term_history *history, double real,
					struct slice reason)
{
	if (isnan(real)) {
		if (!history->reason.len)
			buf_set(&history->reason, reason.len ? reason : S("empty"));
		return;
	}
	history->negatives += real < 0;
	history->fell |= history->numbers && real < history->last;
	history->numbers += real >= 0;
	history->last = real;
}

/* These take the histories of all terms. */
/* Whether each value must still be noted by itself, to tell run times from a clock's readings. */
bool derived_missing_needs_each(const struct term_history *histories, size_t term);
bool derived_missing_is_usable(const struct term_history *histories, size_t term);
void derived_missing_explain(const struct term_history *histories, const char *metric,
			     struct buf *out);
