/*
 * Tells which rows of a long table (facts/counter/value_columns.h) agree in some of their columns,
 * such as host and labels, so that work on those is done once for each group and not for each row.
 * A row is known by the sum of its cells' 64-bit hashes, which is worked out a column at a time.
 *
 * For each block, call row_groups_start(), then name the columns, then call row_groups_find().
 */
#pragma once

#include "facts/counter/value_columns.h"

/* Zero is empty. */
struct row_groups {
	VEC(uint64_t) hashes; /* of the block's rows, */
	uint64_t common;      /* less that of the columns in which they all agree */
	VEC(uint64_t) text_hashes;
	struct group_slot *slots;
	size_t slot_count;
	uint32_t count; /* of groups */
};

void row_groups_release(struct row_groups *g);
void row_groups_clear(struct row_groups *g);

/* Rows differ by their host and their job. */
void row_groups_start(struct row_groups *g, const struct value_columns *c);
/* And by a label. */
void row_groups_by_label(struct row_groups *g, const struct value_columns *c,
			 const struct packed_texts *label);
/* And by a metric: by its number, by its sign, or by whether and why it is missing. */
void row_groups_by_number(struct row_groups *g, const struct value_columns *c,
			  const struct packed_numbers *metric);
void row_groups_by_sign(struct row_groups *g, const struct value_columns *c,
			const struct packed_numbers *metric);
void row_groups_by_gaps(struct row_groups *g, const struct value_columns *c,
			const struct packed_numbers *metric);

static inline uint64_t row_hash(const struct row_groups *g, size_t row)
{
	return g->common + g->hashes.at[row];
}

/* What a label adds to its row's hash. */
uint64_t row_label_hash(const struct value_columns *c, const struct packed_texts *label,
			size_t row);

/* Groups are numbered from 0 as they are first asked for, so a new one has the former `count`. */
uint32_t row_groups_find(struct row_groups *g, uint64_t hash);
/* The same for some of the block's rows in turn, and faster among many groups. */
void row_groups_find_rows(struct row_groups *g, const uint32_t *rows, size_t count, uint32_t *out);
