/*
 * store/fields answers questions about the fields of stored lines, such as `status` in
 * {"status":200}. All of them go through this file: for one segment and one name, a field_reader
 * gives a column, which is a dictionary of the values and a list of the lines that have each.
 *
 * The reader asks the token index which lines may have the name (candidates.h), and shows those to
 * the grammar (parse/fields/grammar.h) with what their file adds, such as a table's header
 * (file_layout.h). Columns of whole segments stay in the store's cache. field_query.h makes a query
 * of a column, and per.h groups lines by one.
 */
#pragma once

#include "base/decimal.h"
#include "query/lineset.h"

/* Shared and immutable. */
struct field_column {
	struct shared shared;
	struct interner values; /* by code. Two codes may have one text, with different marks. */
	struct buf decimal_marks; /* of each value, for field_number() */
	/* Entries in the order of their lines. A line has one for each of its distinct values. */
	VEC(uint16_t) lines;
	VEC(uint32_t) codes;
	VEC(uint32_t) last_lines; /* while it is made: the last line of each value */
};

struct field_column *field_column_new(void);
/* The code of a value, which is new if the column lacks it. */
uint32_t field_column_code(struct field_column *column, struct slice value, char decimal_mark);

/* Lines come in rising order. */
static inline void field_column_add(struct field_column *column, uint32_t line, uint32_t code)
{
	if (column->last_lines.at[code] == line)
		return;
	column->last_lines.at[code] = line;
	vec_push(&column->lines, (uint16_t)line);
	vec_push(&column->codes, code);
}

enum { FIELDS_AT_ONCE = 2 };

/* As a name: the column whose values are the names of each line's fields. */
#define FIELD_NAMES S("")

/* For that many names, which it borrows. It serves one thread. */
struct field_reader *field_reader_new(const struct snapshot *snapshot, const struct slice *names,
				      size_t count);
void field_reader_free(struct field_reader *reader);

/*
 * Says that lines matter only if the first name has this value, which lets it read fewer. Any
 * others may then be missing from its columns.
 */
void field_reader_seek(struct field_reader *reader, struct slice value);

/* Held for the caller, by the order of the names. Zero is empty. */
struct field_columns {
	const struct field_column *at[FIELDS_AT_ONCE];
};

void field_columns_release(struct field_columns *columns);
#define AUTO_FIELD_COLUMNS AUTO(field_columns_release) struct field_columns

/* For these lines of the scan's segment, and perhaps others too. Can be cancelled. */
int field_reader_get(struct field_reader *reader, struct scan *scan, const struct lineset *lines,
		     struct field_columns *out, struct error *err);
