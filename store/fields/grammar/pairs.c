/* name=value anywhere in a text. On its way it meets the objects of JSON, for members.c. */
#include "fields/grammar/kind.h"

/* How far a closing bracket may be for spaces to belong to the value, as in shape=(2, 3). */
enum { BRACKET_REACH = 256 };

static bool is_name_byte(char c)
{
	return is_word(c) || c & 0x80 || c == '.' || c == '-' || c == '/' || c == '@';
}

static bool starts_name(char c)
{
	return is_letter(c) || c == '_' || c == '@' || c & 0x80;
}

/* The name that a text ends with. An option's dashes, as in --lr=0.1, are no part of it. */
static struct slice name_at_end(struct slice text)
{
	size_t start = text.len;

	while (start && is_name_byte(text.ptr[start - 1]))
		start--;

	struct slice name = slice_from(text, start);

	while (slice_skip(&name, S("-")) || slice_skip(&name, S(".")))
		continue;
	return name.len && starts_name(*name.ptr) ? name : S("");
}

static bool starts_pair(struct slice text)
{
	size_t n = 0;

	while (n < text.len && is_name_byte(text.ptr[n]))
		n++;
	return n && n < text.len && text.ptr[n] == '=' && starts_name(*text.ptr);
}

static int bracket_step(char c)
{
	return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

/* From the bracket that the text starts with to the one that closes it; or 1 if none does. */
static size_t bracketed_length(struct slice text)
{
	int open = 0;

	for (size_t n = 0; n < MIN(text.len, BRACKET_REACH); n++) {
		open += bracket_step(text.ptr[n]);
		if (!open)
			return n + 1;
	}
	return 1;
}

/* What prose puts after a value, as in `JobId=21: done`, `pid=7, name=x` and `took=5.` */
static struct slice without_punctuation(struct slice value)
{
	if (!value.len)
		return value;

	char last = value.ptr[value.len - 1];
	struct slice rest = slice_head(value, value.len - 1);

	if (last == ',' || last == ';')
		return rest;
	/* Two of them are part of it, as in fe80:: or .. */
	if ((last == '.' || last == ':') && rest.len && rest.ptr[rest.len - 1] != last)
		return rest;
	return last == '\'' && !slice_has(rest, '\'') ? rest : value;
}

/*
 * A value without quotes ends at a space, at a bracket that it did not open, and where a list goes
 * on to its next pair: cpu=2,mem=4G. One that is such a list itself, TRES=cpu=2,mem=4G, stays
 * whole.
 */
static struct slice take_bare_value(struct slice *in, bool is_in_url)
{
	bool is_list = starts_pair(*in);
	int open = 0;
	size_t n = 0;

	while (n < in->len) {
		char c = in->ptr[n];
		int step = bracket_step(c);
		bool parts_pairs = (c == ',' || c == ';' || c == '|') && !is_list && !open;

		if (is_space(c) || c == '"' || open + step < 0 || (c == '&' && is_in_url) ||
		    (parts_pairs && starts_pair(slice_from(*in, n + 1))))
			break;

		size_t length = step > 0 ? bracketed_length(slice_from(*in, n)) : 1;

		open += length > 1 ? 0 : step;
		n += length;
	}
	return without_punctuation(slice_take(in, n));
}

/* `in` follows the equals sign, and `before` is what lies between that and the last field. */
static void take_pair(struct field_walk *walk, struct slice before, struct slice *in)
{
	struct line_field field = { name_at_end(before) };

	if (!field.name.len || slice_skip(in, S("=")))
		return;

	struct slice lead = slice_between(before.ptr, field.name.ptr);
	struct slice value = *in;

	if (in->len && is_quote(*in->ptr)) {
		field_take_quoted(in, &field);
		field_found(walk, &field);
		if (field_is_message(field.name))
			field_read_within(walk, &field);
	} else if (take_object_fields(walk, in)) {
		field.text = slice_between(value.ptr, in->ptr);
		field_found(walk, &field);
	} else {
		field.text =
			take_bare_value(in, slice_ends(lead, S("?")) || slice_ends(lead, S("&")));
		field_found(walk, &field);
		if (slice_has(field.text, '='))
			field_read_within(walk, &field);
	}
}

struct slice read_pair_fields(struct field_walk *walk, struct slice text)
{
	for (size_t n = 0; (n = find_either(text, n, '=', '{')) < text.len;) {
		char c = text.ptr[n++];
		struct slice before = slice_head(text, n - 1);
		struct slice rest = slice_from(text, n - 1);

		if (c == '=' && slice_skip(&rest, S("=")))
			take_pair(walk, before, &rest);
		else if (!take_object_fields(walk, &rest))
			continue;
		text = rest;
		n = 0;
	}
	return S("");
}
