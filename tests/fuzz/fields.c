/*
 * The input's lines go to the grammar of fields, under the header that they seem to have.
 *
 * Names must keep their limit, and asking for one name must find the same values.
 */
#include "fields/grammar/grammar.h"
#include "fuzz.h"

struct sighting {
	struct slice wanted;
	struct buf values, scratch; /* those of the wanted name */
};

static void sighting_release(struct sighting *s)
{
	buf_release(&s->values);
	buf_release(&s->scratch);
}

static void see(void *context, const struct line_field *field)
{
	struct sighting *s = context;
	struct slice value = field_value(field, &s->scratch);

	require(field->name.len && field->name.len <= FIELD_NAME_LIMIT);
	fuzz_touch(field->name);
	fuzz_touch(value);
	field_number(field->name, value, field->decimal_mark, &(struct number){ 0 });
	if (slice_eq(field->name, s->wanted))
		put_text(&s->values, value);
}

void fuzz_fields(struct slice input)
{
	AUTO(field_parser_release) struct field_parser parser = { 0 };
	AUTO(table_header_release) struct table_header header = { 0 };
	AUTO(sighting_release) struct sighting all = { S("status") };
	AUTO(sighting_release) struct sighting one = { S("status") };
	AUTO_FREE line_list lines = { 0 };
	AUTO_BUF text = { 0 };
	size_t first_row = SIZE_MAX;

	buf_add(&text, input);
	buf_addc(&text, '\n');
	for (struct slice rest = buf_slice(&text), line; slice_next(&rest, '\n', &line);)
		vec_push(&lines, line);
	table_header_find(&lines, NULL, &header, &first_row);
	for (size_t i = 0; i < lines.len; i++) {
		AUTO(table_header_release) struct table_header next = { 0 };
		struct field_layout layout = { i >= first_row ? &header : NULL };
		AUTO_FREE char *copy = fuzz_copy(lines.at[i], 0);
		struct slice line = { copy, lines.at[i].len };

		if (layout.header)
			table_header_follows(&header, line, i % 2, &parser.row, &next);
		field_parser_want(&parser, &S(""), 1);
		must(fields_each(&parser, &layout, line, see, &all, &fuzz_error));
		field_parser_want(&parser, &one.wanted, 1);
		must(fields_each(&parser, &layout, line, see, &one, &fuzz_error));
	}
	require(slice_eq(buf_slice(&all.values), buf_slice(&one.values)));
}
