#include "base/escape.h"
#include "base/line.h"
#include "fields/grammar/kind.h"
#include "parse/number_read.h"
#include "text/field_names.h"
#include "text/json_scan.h"

/* clang-format off */
static const struct {
	field_kind *read;
	const char *names; /* those that it gives although the line does not spell them */
	bool gives_others; /* or hides text from later kinds */
} kinds[] = {
	{ read_group_fields,   "", true },    /* the named groups of --line-regex */
	{ read_cell_fields,    "", true },    /* the columns of a table */
	{ read_program_fields, "program pid" }, /* sshd[812]: */
	{ read_xid_field,      "xid" },       /* NVRM: Xid (PCI:0000:3b:00): 79 */
	{ read_access_fields,  "client method path status bytes referer agent", true },
	{ read_member_line,    "", true },    /* JSON that is indented, with one member a line */
	{ read_pair_fields,    "", true },    /* name=value, and the members of JSON */
};
/* clang-format on */

static bool kind_gives(size_t kind, struct slice name)
{
	for (struct slice rest = slice_of(kinds[kind].names), word; slice_next(&rest, ' ', &word);)
		if (slice_eq(word, name))
			return true;
	return false;
}

bool field_name_is_implied(struct slice name)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (kind_gives(i, name) &&
		    kinds[i].read != read_xid_field) /* whose line says Xid */
			return true;
	return false;
}

void field_parser_want(struct field_parser *parser, const struct slice *names, size_t count)
{
	parser->skipped_kinds = 0;
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		bool is_needed = kinds[i].gives_others;

		for (size_t k = 0; k < count; k++)
			is_needed |= !names[k].len || kind_gives(i, names[k]);
		parser->skipped_kinds |= (unsigned)!is_needed << i;
	}
}

bool fields_depend_on_words(struct slice text)
{
	return slice_has(text, '') || slice_find(text, S("\\u001")) ||
	       slice_find(text, S("] \"")) || slice_find(text, S("Xid"));
}

void field_parser_release(struct field_parser *parser)
{
	csv_row_release(&parser->row);
	for (struct field_scratch *s = parser->depths; s < parser->depths + FIELD_DEPTH; s++) {
		buf_release(&s->text);
		buf_release(&s->path);
		buf_release(&s->key);
	}
}

struct slice field_value(const struct line_field *field, struct buf *scratch)
{
	return field->has_escapes ? json_unescape(field->text, scratch) : field->text;
}

/* Cells in different units must not be pooled, so only the one in the column's name may follow. */
static bool names_unit(struct slice name, struct slice unit)
{
	return slice_chop(&name, S("]")) && slice_chop(&name, unit) && slice_ends(name, S("["));
}

bool field_number(struct slice name, struct slice value, char decimal_mark, struct number *out)
{
	struct number_reading reading;

	if (!decimal_mark)
		return number_read_plain(value, out);
	if (number_read_digits(value, decimal_mark, out))
		return true;
	if (number_read(value, decimal_mark, &reading) != CELL_NUMBER)
		return false;
	*out = reading.number;
	return !reading.unit.len || names_unit(name, reading.unit);
}

bool field_take_quoted(struct slice *in, struct line_field *field)
{
	char quote = *in->ptr;
	size_t end = 1;

	field->has_escapes = false;
	for (; (end = find_either(*in, end, quote, '\\')) < in->len && in->ptr[end] != quote;
	     end += 2)
		field->has_escapes = true;

	bool is_closed = end < in->len;

	field->text = slice_from(slice_head(*in, end), 1);
	*in = slice_from(*in, end + 1);
	return is_closed;
}

void field_found(struct field_walk *walk, const struct line_field *field)
{
	if (field->name.len && field->name.len <= FIELD_NAME_LIMIT &&
	    walk->found++ < FIELDS_PER_LINE)
		walk->visit(walk->context, field);
}

void field_found_plain(struct field_walk *walk, struct slice name, struct slice value)
{
	if (value.len)
		field_found(walk, &(struct line_field){ name, value });
}

bool field_is_message(struct slice name)
{
	const struct field_name *known = field_named(NULL, name);

	return known && known->role == ROLE_MESSAGE;
}

static void read_text(struct field_walk *walk, struct slice text)
{
	for (size_t i = 0; i < COUNT_OF(kinds) && text.len; i++)
		if (!(walk->parser->skipped_kinds >> i & 1))
			text = kinds[i].read(walk, text);
}

/* The text without ANSI sequences, in `scratch` if it has any. The text may lie there already. */
static struct slice without_colours(struct slice text, struct buf *scratch)
{
	if (!slice_has(text, '\033'))
		return text;

	struct buf plain = { 0 };

	for (size_t step; text.len; text = slice_from(text, MAX(step, 1))) {
		step = ansi_length(text);
		if (!step)
			buf_addc(&plain, *text.ptr);
		else if (plain.len && is_word(*vec_last(&plain)) && step < text.len &&
			 is_word(text.ptr[step]))
			buf_addc(&plain, ' '); /* it parts tokens too */
	}
	buf_release(scratch);
	*scratch = plain;
	return buf_slice(scratch);
}

void field_read_within(struct field_walk *walk, const struct line_field *field)
{
	static const struct field_layout none = { 0 };
	const struct field_layout *outer = walk->layout;

	if (walk->depth + 1 == FIELD_DEPTH)
		return;

	struct buf *scratch = &walk->parser->depths[++walk->depth].text;

	walk->layout = &none;
	read_text(walk, without_colours(field_value(field, scratch), scratch));
	walk->layout = outer;
	walk->depth--;
}

int fields_each(struct field_parser *parser, const struct field_layout *layout, struct slice line,
		field_visitor *visit, void *context, struct error *err)
{
	struct field_walk walk = { parser, layout, visit, context, .err = err };

	line = line_content(line);
	read_text(&walk, without_colours(line, &parser->depths[0].text));
	return walk.status;
}

void fields_each_of_program(struct field_parser *parser, struct slice line, field_visitor *visit,
			    void *context)
{
	struct field_walk walk = { parser, NULL, visit, context };

	read_program_fields(&walk, without_colours(line_content(line), &parser->depths[0].text));
}
