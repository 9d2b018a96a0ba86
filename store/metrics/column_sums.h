/*
 * Sums some columns of a long table for each group of its rows. The caller hands over block after
 * block, and goes on to read and group the next while a spare thread adds up a copy. Blocks are
 * added in their order, so the sums do not depend on whether there was such a thread.
 */
#pragma once

#include "base/spare_thread.h"
#include "facts/counter/value_columns.h"
#include "metrics/catalogue.h"

struct summed_column {
	size_t index;        /* among a block's metrics */
	struct number scale; /* to its base unit */
	bool is_weighted;
};

/* Blocks that wait to be added. */
struct sum_batch {
	struct buf bytes;
	VEC(struct queued_block) blocks;
	VEC(struct queued_column) columns;
	VEC(double) units;
	VEC(uint32_t) rows, groups;
	size_t group_count;
};

/* Set the first two while it has no sums. The rest starts as zero. */
struct column_sums {
	VEC(struct summed_column) columns;
	size_t weight; /* the column by which the weighted ones are multiplied */
	/* For each group, one for each column; NaN if a value is missing. Valid after finishing. */
	VEC(double) sums;
	struct sum_batch filling, adding;
	VEC(double) reals; /* some rows, laid out as `sums` */
	struct task task;
};

void column_sums_release(struct column_sums *s);

/* Some of a block's rows, and the group of each. */
struct grouped_rows {
	const uint32_t *rows, *groups;
	size_t count, group_count;
};

/* `block` is the bytes that `c` points into. */
void column_sums_add(struct column_sums *s, const struct value_columns *c, struct slice block,
		     struct grouped_rows rows);
void column_sums_finish(struct column_sums *s);
/* After finishing: gives it so many groups, of which the new ones have sums of 0. */
void column_sums_resize(struct column_sums *s, size_t group_count);
