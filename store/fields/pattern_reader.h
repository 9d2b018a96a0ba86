/*
 * The quick way to fields. A segment stores most strings as a pattern with a typed column for each
 * variable. This finds once where a field lies in a pattern (line_plan.h), and then reads only that
 * variable's column. A number goes from there to the field's column without ever being text.
 */
#pragma once

#include "fields/line_plan.h"

/* The lines of a page that are to be read, and their strings. */
struct page_lines {
	uint32_t count;
	uint16_t lines[PAGE_LINES];
	uint32_t strings[LINE_PARTS][PAGE_LINES];
};

/* Set the members up to `context`; the rest starts as zero. */
struct pattern_reader {
	struct field_parser *parser;
	const struct wanted_field *wanted;
	size_t count;
	struct field_column *const *columns; /* for each of those; NULL if it is not needed */
	/* Takes a value that is more than one variable, or is repeated. */
	void (*add)(void *context, size_t wanted, uint32_t line, const struct line_field *field);
	/* Parses a line for all fields, or for just the `program` and `pid` of a wanted one. */
	int (*parse)(void *context, uint32_t line, struct error *err);
	int (*parse_program)(void *context, size_t wanted, uint32_t line, struct error *err);
	void *context;

	struct string_groups groups;
	struct interner plan_keys;
	VEC(struct line_plan) plans;
	struct page_lines page;
	struct buf value;
};

/* Also after each segment. */
void pattern_reader_release(struct pattern_reader *reader);

/* Reads those of `lines` that the set has. They are rows of `table`, unless it is NULL. */
int pattern_reader_read(struct pattern_reader *reader, struct scan *scan, const struct lineset *set,
			const struct table_header *table, struct range lines, struct error *err);
