/*
 * Goes through a run's values for a derivation, with fewer of them. Rows of a long table that have
 * no time stamp and agree in their labels give the same figures as one row of their sums, which is
 * far quicker to derive from. So these rows are summed by column, and visited as one. Rows are kept
 * apart where a value is zero, negative or missing in one and not in the other, as formulas pass
 * over those. A level such as power is averaged over the rows' run times.
 */
#pragma once

#include "metrics/values.h"

/* What must stay apart. Zero is nothing. */
struct merge_needs {
	struct slice name; /* of a label or a column */
	bool regions;      /* then each region's rows may come as nested ones, beside their sum */
};

/* Leaves out what run_counts() rejects, and perhaps what no formula needs. */
int merged_values_each(const struct snapshot *snapshot, const struct run *run,
		       struct merge_needs needs, value_visitor *visit, void *context,
		       struct error *err);
