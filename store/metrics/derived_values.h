/*
 * A derived metric as values, so that by-name can show it as it does a stored one. A run has one
 * value for each case and repeat (repeats.h), and for each text of the key that they are grouped
 * by.
 */
#pragma once

#include "metrics/derived_formulas.h"
#include "metrics/value_key.h"

/* `key` may be NULL. A value has what all of its samples agree on, and the first one's time. */
int derived_values_each(const struct snapshot *snapshot, const struct run *run,
			const struct formula *metric, const struct value_key *key,
			value_visitor *visit, void *context, struct error *err);
