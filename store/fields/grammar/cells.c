/* The cells of a table's row, under the names in its header. An empty cell is no field. */
#include "fields/grammar/kind.h"

struct slice read_cell_fields(struct field_walk *walk, struct slice text)
{
	const struct table_header *header = walk->layout->header;
	struct csv_row *row = &walk->parser->row;

	if (!header || !table_header_split(header, text, row))
		return text;
	for (size_t i = 0; i < MIN(row->cells.len, header->columns.len); i++) {
		struct line_field field = { table_header_name(header, i), row->cells.at[i] };

		if (!field.text.len)
			continue;
		field.decimal_mark = table_header_decimal_mark(header, field.text);
		field_found(walk, &field);
		if (header->columns.at[i].is_message)
			field_read_within(walk, &field);
	}
	return S("");
}
