/*
 * A chunk of a table (key_table.h) whose values have a layout can be stored as columns. It then
 * starts with 1, where any other starts with 0, and goes on with the bytes and the number of its
 * entries, and what db/codec/record_columns.h makes of them.
 */
#pragma once

#include "base/line.h"
#include "db/codec/record_columns.h"

/* Columns below this are for the key, and for the line that starts a fact's value. */
enum { FIRST_VALUE_COLUMN = 32 };

/*
 * The layout of what follows the line in a table's values, or NULL if it has none. It is defined in
 * store/facts, beside those values.
 */
record_layout *fact_layout(enum fact_table table);

/* Each replaces `out`. False if an entry does not fit the layout, or at damage. */
bool entries_to_columns(struct slice entries, record_layout *layout, struct buf *out);
bool columns_to_entries(struct slice chunk, record_layout *layout, struct buf *out);

static inline bool chunk_has_columns(struct slice chunk)
{
	return chunk.len && *chunk.ptr == 1;
}
