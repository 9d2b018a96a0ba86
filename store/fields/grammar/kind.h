/* For the kinds of field. Each is a file in this folder, and a row of `kinds` in grammar.c. */
#pragma once

#include "base/simd.h"
#include "fields/grammar/grammar.h"

/* One call of fields_each(). */
struct field_walk {
	struct field_parser *parser;
	const struct field_layout *layout; /* empty within a message */
	field_visitor *visit;
	void *context;
	unsigned depth; /* 0 for the line, 1 for a message in it, and so on */
	size_t found;
	int status;
	struct error *err;
};

/* Gives the walk its fields in `text`, and returns the part that later kinds may look at. */
typedef struct slice field_kind(struct field_walk *walk, struct slice text);

field_kind read_group_fields, read_cell_fields, read_program_fields;
field_kind read_xid_field, read_access_fields, read_member_line, read_pair_fields;

/* If `in` starts with an object, takes as much as is well formed, and gives its members. */
bool take_object_fields(struct field_walk *walk, struct slice *in);

void field_found(struct field_walk *walk, const struct line_field *field);
/* The same for a value without escapes, unless it is empty. */
void field_found_plain(struct field_walk *walk, struct slice name, struct slice value);
/* Looks for fields within a field's value, as in {"msg":"done status=200"}. */
void field_read_within(struct field_walk *walk, const struct line_field *field);

/*
 * Takes the string in double or single quotes that `in` starts with, as the field's value. Returns
 * false if it is never closed, and then it runs to the end.
 */
bool field_take_quoted(struct slice *in, struct line_field *field);

/* Where the first of two bytes is from `at` on; or at least the text's length. */
static inline size_t find_either(struct slice text, size_t at, char one, char other)
{
	for (; at + LANES <= text.len; at += LANES) {
		byte_lanes bytes = lanes_at(text.ptr + at);
		unsigned found =
			lanes_bits((bytes == (unsigned char)one) | (bytes == (unsigned char)other));

		if (found)
			return at + (size_t)__builtin_ctz(found);
	}
	while (at < text.len && text.ptr[at] != one && text.ptr[at] != other)
		at++;
	return at;
}

static inline bool is_quote(char c)
{
	return c == '"' || c == '\'';
}
