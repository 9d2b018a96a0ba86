/*
 * Makes the columns (column.h) of some fields, segment by segment. It asks the token index which
 * lines may have the names (candidates.h). Most of those are read by their patterns
 * (pattern_reader.h). The others go to the grammar one by one. Both need what a line's file adds,
 * such as a table's header (file_layout.h).
 */
#pragma once

#include "fields/column.h"
#include "query/lineset.h"

enum { FIELDS_AT_ONCE = 2 };

/* As a name: the column whose values are the names of each line's fields. */
#define FIELD_NAMES S("")

struct wanted_field {
	struct slice name;
	bool as_numbers; /* and without its other values */
};

/* It borrows the names, and serves one thread. */
struct field_reader *field_reader_new(const struct snapshot *snapshot,
				      const struct wanted_field *wanted, size_t count);
void field_reader_free(struct field_reader *reader);

/*
 * Says that lines matter only if the first field has this value, which lets it read fewer. Any
 * others may then be missing from its columns.
 */
void field_reader_seek(struct field_reader *reader, struct slice value);

/* Held for the caller, in the order that they were wanted. Zero is empty. */
struct field_columns {
	const struct field_column *at[FIELDS_AT_ONCE];
};

void field_columns_release(struct field_columns *columns);
#define AUTO_FIELD_COLUMNS AUTO(field_columns_release) struct field_columns

/* For these lines of the scan's segment, and perhaps others too. Can be cancelled. */
int field_reader_get(struct field_reader *reader, struct scan *scan, const struct lineset *lines,
		     struct field_columns *out, struct error *err);
