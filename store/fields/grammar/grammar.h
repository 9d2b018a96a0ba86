/*
 * store/fields/grammar finds the fields of a line: the named values in its text, such as `status`
 * in {"status":200} or in `done status=200`. fields_each() shows the text to each kind of field in
 * turn (kind.h), and hands what they find to a visitor. It needs nothing but the text and, for a
 * table or a file that was read with --line-regex, a `struct field_layout`.
 *
 * A line may have a name several times, and then has each of those values.
 */
#pragma once

#include "base/decimal.h"
#include "base/error.h"
#include "fields/grammar/table_header.h"

enum {
	FIELD_NAME_LIMIT = 255,    /* bytes; what has a longer name is no field */
	FIELDS_PER_LINE = 1 << 20, /* any others are left out */
};

struct line_field {
	struct slice name; /* never empty */
	/*
	 * Its value as written, without quotes. That lies in the line, unless it had to be copied:
	 * for a quoted cell, a message with escapes, or a line with ANSI colours.
	 */
	struct slice text;
	bool has_escapes;  /* `text` holds some, as in a string of JSON */
	char decimal_mark; /* if it is a cell of a table; or 0 */
};

/* The value that the text stands for. It may lie in `scratch`, which it replaces. */
struct slice field_value(const struct line_field *field, struct buf *scratch);
/*
 * Whether a value is a number: as programs write one, or with a decimal mark as a table may, such
 * as 1.234,5.
 */
bool field_number(struct slice name, struct slice value, char decimal_mark, struct number *out);
/* Whether logs give this name to their message. */
bool field_is_message(struct slice name);
/* Whether a line can have the field without spelling its name, as it can `pid`. */
bool field_name_is_implied(struct slice name);

struct regex_run;

/* What a line's file says about its fields. Either may be NULL. */
struct field_layout {
	const struct table_header *header; /* the last one above the line */
	struct regex_run *regex;           /* of --line-regex, with REGEX_IN_PLACE */
};

/* The field lasts until it returns. */
typedef void field_visitor(void *context, const struct line_field *field);

enum { FIELD_DEPTH = 4 }; /* the line, and messages within messages */

/* Scratch memory for one thread. Zero is empty. */
struct field_parser {
	unsigned skipped_kinds;
	bool skips_program;    /* and `pid` */
	bool may_have_program; /* set by a line in which those are looked for, or would be */
	struct csv_row row;
	struct field_scratch {
		struct buf text, path, key;
	} depths[FIELD_DEPTH];
};

void field_parser_release(struct field_parser *parser);
/* Lets it leave out fields with other names. The empty name stands for all. */
void field_parser_want(struct field_parser *parser, const struct slice *names, size_t count);

/*
 * A line gives the same fields with a placeholder in the place of any word, as names and values are
 * told by the marks around them. That holds neither for `program` and `pid`, nor for a text of
 * which this is true: one with colours, an access log's request or a GPU's Xid.
 */
bool fields_depend_on_words(struct slice text);
/* Whether `program` or `pid` is meant by this name, or by the empty one. */
bool field_may_be_program(struct slice name);
/* Visits just those two, for a line that `skips_program` was set for. */
void fields_each_of_program(struct field_parser *parser, struct slice line, field_visitor *visit,
			    void *context);

/* Visits the fields of a line, which lacks its LF. It fails only if a regex is cancelled. */
int fields_each(struct field_parser *parser, const struct field_layout *layout, struct slice line,
		field_visitor *visit, void *context, struct error *err);
