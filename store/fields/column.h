/*
 * store/fields answers questions about the fields of stored lines, such as `status` in
 * {"status":200}. They all go by columns. A column has one field of one segment: a dictionary of
 * its values and the lines that have each, or else the lines' numbers.
 *
 * reader.h makes columns, by showing lines to the grammar (grammar/grammar.h), and keeps those of
 * whole segments in the store's cache. field_query.h makes a query of a column, and per.h groups
 * lines by one.
 */
#pragma once

#include "base/cache.h"
#include "base/intern.h"
#include "stats/small_numbers.h"

/* Shared, and immutable once it is made. */
struct field_column {
	struct shared shared;
	/* The line of each entry, rising. A line has an entry for each of its distinct values. */
	VEC(uint16_t) lines;

	/* For a column of texts. */
	VEC(uint32_t) codes; /* of each entry */
	struct interner values;
	VEC(uint32_t) last_lines; /* of each value, while it is made */

	struct small_numbers numbers; /* or else, of each entry */
};

struct field_column *field_column_new(void);
/* Frees what only adding needs, and returns the memory that is left. */
size_t field_column_finish(struct field_column *column);

/* The code of a value, which is new if the column lacks it. */
uint32_t field_column_code(struct field_column *column, struct slice value);

/* Lines come in rising order. */
static inline void field_column_add(struct field_column *column, uint32_t line, uint32_t code)
{
	if (column->last_lines.at[code] == line)
		return;
	column->last_lines.at[code] = line;
	vec_push(&column->lines, (uint16_t)line);
	vec_push(&column->codes, code);
}

static inline void field_column_add_number(struct field_column *column, uint32_t line,
					   struct number n)
{
	vec_push(&column->lines, (uint16_t)line);
	small_numbers_add(&column->numbers, n, 0);
}
