/*
 * store/fields answers questions about the fields of stored lines, such as `status` in
 * {"status":200}. They all go by columns. A column has one field of one segment: a dictionary of
 * its values and the lines that have each, or else the lines' numbers.
 *
 * reader.h makes columns, by showing lines to the grammar (grammar/grammar.h), and keeps those that
 * took long in the store's cache. field_query.h makes a query of a column, and per.h groups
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
	VEC(uint32_t) codes; /* of each entry's value */

	/* In a column of texts, a code is the value's place in this dictionary. */
	struct interner values;
	VEC(uint32_t) last_lines; /* of each value, while it is made */

	struct small_numbers listed; /* in a column of numbers, those that fit no code */
};

/*
 * A number's code is its digits, and in the low bits how many of them follow the point. If those
 * bits are all set, the others give its place in `listed`.
 */
enum { PLACE_BITS = 5, IS_LISTED = (1 << PLACE_BITS) - 1, MOST_CODED = UINT32_MAX >> PLACE_BITS };

struct field_column *field_column_new(void);
void field_column_expect(struct field_column *column, size_t entries);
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
	bool fits = n.digits >= 0 && n.digits <= MOST_CODED && n.exponent <= 0 &&
		    n.exponent > -IS_LISTED;

	vec_push(&column->lines, (uint16_t)line);
	vec_push(&column->codes, fits ? (uint32_t)n.digits << PLACE_BITS | (uint32_t)-n.exponent
				      : (uint32_t)column->listed.len << PLACE_BITS | IS_LISTED);
	if (!fits)
		small_numbers_add(&column->listed, n, 0);
}

static inline struct number field_column_number(const struct field_column *column, uint32_t code)
{
	int32_t places = (int32_t)(code & IS_LISTED);

	return places == IS_LISTED ? small_numbers_at(&column->listed, code >> PLACE_BITS)
				   : (struct number){ code >> PLACE_BITS, -places };
}
