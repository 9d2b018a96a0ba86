/*
 * The members of JSON, with nested ones named a.b. An array is one value, and so is an object that
 * lies JSON_PATH_DEPTH deep. Unlike text/json_scan.h, this also takes what logs have beside whole
 * JSON: an object that was cut short, Python's {'loss': 0.5}, and a template's placeholders.
 */
#include "fields/grammar/kind.h"
#include "text/json_scan.h"

/* Takes a name in quotes, and the colon after it. */
static bool take_key(struct slice *in, struct line_field *key)
{
	struct slice rest = *in;

	slice_take_space(&rest);
	if (!rest.len || !is_quote(*rest.ptr) || !field_take_quoted(&rest, key))
		return false;
	slice_take_space(&rest);
	if (!slice_skip(&rest, S(":")))
		return false;
	slice_take_space(&rest);
	*in = rest;
	return true;
}

/* Takes a value that is not entered. False if it is missing, or may lack its end. */
static bool take_value(struct slice *in, bool has_braces, struct line_field *field)
{
	struct slice start = *in;
	size_t n = 0;

	if (in->len && is_quote(*in->ptr)) {
		field_take_quoted(in, field);
		return true;
	}
	if (slice_skip(in, S("[")) || slice_skip(in, S("{"))) {
		bool is_closed = json_skip_nested(in, &(size_t){ 1 });

		field->text = slice_between(start.ptr, in->ptr);
		return is_closed;
	}
	while (n < in->len && in->ptr[n] != ',' && in->ptr[n] != '}' && !is_space(in->ptr[n]))
		n++;
	field->text = slice_take(in, n);
	return n && (in->len || !has_braces);
}

/* A quick test that spares most values the look-up of their name. */
static bool may_hold_fields(const struct line_field *field)
{
	return field->has_escapes || find_either(field->text, 0, ' ', '=') < field->text.len ||
	       slice_starts(field->text, S("{"));
}

/* Takes members, and the brace after them. Returns whether there was one. */
static bool take_members(struct field_walk *walk, struct slice *in, unsigned level, bool has_braces)
{
	struct field_scratch *scratch = &walk->parser->depths[walk->depth];
	struct buf *path = &scratch->path;
	size_t prefix = path->len;

	for (struct line_field key; take_key(in, &key); path->len = prefix) {
		struct line_field field = { 0 };

		buf_add(path, field_value(&key, &scratch->key));
		if (level < JSON_PATH_DEPTH && slice_skip(in, S("{"))) {
			buf_addc(path, '.');
			if (!take_members(walk, in, level + 1, true))
				return false;
		} else {
			bool is_string = in->len && is_quote(*in->ptr);

			if (!take_value(in, has_braces, &field))
				return false;
			field.name = buf_slice(path);
			field_found(walk, &field);
			if (is_string && may_hold_fields(&field) && field_is_message(field.name))
				field_read_within(walk, &field);
		}
		slice_take_space(in);
		if (!slice_skip(in, S(",")))
			break;
	}
	slice_take_space(in);
	return slice_skip(in, S("}"));
}

bool take_object_fields(struct field_walk *walk, struct slice *in)
{
	struct slice rest = *in;

	if (!slice_skip(&rest, S("{")) ||
	    !take_key(&(struct slice){ rest.ptr, rest.len }, &(struct line_field){ 0 }))
		return false;
	walk->parser->depths[walk->depth].path.len = 0;
	take_members(walk, &rest, 1, true);
	*in = rest;
	return true;
}

struct slice read_member_line(struct field_walk *walk, struct slice text)
{
	if (is_space(*text.ptr) && slice_starts(slice_trim(text), S("\""))) {
		walk->parser->depths[walk->depth].path.len = 0;
		take_members(walk, &text, 1, false);
	}
	return text;
}
