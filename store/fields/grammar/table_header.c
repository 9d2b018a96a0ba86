#include "fields/grammar/table_header.h"

#include "fields/grammar/kind.h"
#include "parse/number_read.h"

enum { HEADER_SEARCH_LINES = 64, COUNTED_ROWS = 50 };

void table_header_release(struct table_header *header)
{
	vec_release(&header->columns);
	buf_release(&header->names);
}

/* sadf and LDMS write their header as a comment. */
static struct slice uncommented(struct slice name)
{
	return slice_skip(&name, S("#")) && name.len ? slice_trim(name) : name;
}

static void set_names(struct table_header *header, const struct csv_row *row)
{
	header->columns.len = header->names.len = 0;
	for (size_t i = 0; i < csv_row_extent(row); i++) {
		struct slice name = i ? row->cells.at[i] : uncommented(row->cells.at[i]);

		vec_push(&header->columns,
			 (struct header_column){ (uint32_t)header->names.len, (uint32_t)name.len,
						 .is_message = field_is_message(name) });
		buf_add(&header->names, name);
	}
}

static bool has_name(const struct table_header *header, size_t column, struct slice cell)
{
	return column < header->columns.len && cell.len &&
	       slice_eq(table_header_name(header, column), column ? cell : uncommented(cell));
}

static void split_fixed(const struct table_header *header, struct slice line, struct csv_row *row)
{
	row->cells.len = 0;
	vec_each(c, &header->columns)
		vec_push(&row->cells, slice_trim(slice_head(slice_from(line, c->start), c->width)));
}

/* Between columns of fixed width there is a space. */
static bool fits_widths(const struct table_header *header, struct slice line)
{
	vec_each(c, &header->columns)
		if (c->start + c->width < line.len && line.ptr[c->start + c->width] != ' ')
			return false;
	return true;
}

/* A quoted cell may go on in the next line, and then the cells before it are split. */
static bool split_unfinished(struct slice line, char delimiter, struct csv_row *row)
{
	const char opening[] = { delimiter, '"' };

	while (line.len && !slice_chop(&line, (struct slice){ opening, sizeof(opening) }))
		line.len--;
	return line.len && csv_row_split(row, &line, 1, delimiter) == ROW_OK;
}

static bool has_its_cells(const struct table_header *header, struct slice line, struct csv_row *row)
{
	size_t columns = header->columns.len;

	if (!header->delimiter) {
		split_fixed(header, line, row);
		return fits_widths(header, line);
	}
	if (csv_row_split(row, &line, 1, header->delimiter) != ROW_OK)
		return split_unfinished(line, header->delimiter, row) && row->cells.len < columns;
	return row->cells.len >= columns && csv_row_extent(row) <= columns;
}

static bool is_dashes(struct slice line)
{
	size_t n = 0;

	while (n < line.len && slice_has(S("- \r"), line.ptr[n]))
		n++;
	return n == line.len && slice_find(line, S("--"));
}

static bool repeats(const struct table_header *header, const struct csv_row *row)
{
	for (size_t i = 0; i < MIN(header->columns.len, row->cells.len); i++)
		if (header->columns.at[i].name_len && !has_name(header, i, row->cells.at[i]))
			return false;
	return true;
}

/* `#3,120,45` is a row. */
static bool is_remark(struct slice line, char delimiter)
{
	return line_is_comment(line, delimiter) && (line.len < 2 || !is_digit(line.ptr[1]));
}

bool table_header_split(const struct table_header *header, struct slice line, struct csv_row *row)
{
	return !is_remark(line, header->delimiter) && !is_dashes(line) &&
	       !(line_is_rule(line) && slice_find(line, S("--"))) &&
	       has_its_cells(header, line, row) && !repeats(header, row);
}

char table_header_decimal_mark(const struct table_header *header, struct slice cell)
{
	char mark = header->decimal_mark ? header->decimal_mark : number_decimal_mark(cell);

	/* Semicolons are there to leave the comma free. */
	return mark ? mark : header->delimiter == ';' && slice_has(cell, ',') ? ',' : '.';
}

/*
 * Finds a header as sacct writes it by default: names, and under each a run of dashes that is as
 * wide as its column.
 */
static bool find_fixed(const line_list *lines, struct table_header *out, size_t *first_row)
{
	AUTO_CSV_ROW names = { 0 };
	size_t at = 1;

	while (at < MIN(lines->len, HEADER_SEARCH_LINES) && !is_dashes(lines->at[at]))
		at++;
	if (at >= MIN(lines->len, HEADER_SEARCH_LINES))
		return false;

	struct slice dashes = slice_trim(lines->at[at]);
	struct slice above = without_bom(lines->at[at - 1]);
	AUTO(table_header_release) struct table_header widths = { 0 };

	for (struct slice run; (run = slice_take_word(&dashes)).len;)
		vec_push(&widths.columns,
			 (struct header_column){ .start = (uint32_t)(run.ptr - lines->at[at].ptr),
						 .width = (uint32_t)run.len });
	split_fixed(&widths, above, &names);
	if (names.cells.len < 2 || row_header_names(&names) != names.cells.len)
		return false;
	set_names(out, &names);
	for (size_t i = 0; i < out->columns.len; i++) {
		out->columns.at[i].start = widths.columns.at[i].start;
		out->columns.at[i].width = widths.columns.at[i].width;
	}
	*first_row = at + 1;
	return true;
}

/* How many of the first lines from `start` on are its rows. */
static size_t count_rows(const struct table_header *header, const line_list *lines, size_t start)
{
	AUTO_CSV_ROW row = { 0 };
	size_t rows = 0;

	for (size_t at = start; at < MIN(lines->len, start + COUNTED_ROWS); at++)
		rows += table_header_split(header, lines->at[at], &row);
	return rows;
}

/* The best header so far: the one with the most names that has rows, and of those the first. */
struct header_choice {
	struct table_header *header;
	size_t first_row, names;
};

static void consider(struct header_choice *best, const line_list *lines, char delimiter,
		     const struct csv_row *names, size_t first_row)
{
	AUTO(table_header_release) struct table_header header = { delimiter };
	size_t count = row_header_names(names);

	if (count <= best->names)
		return;
	set_names(&header, names);
	if (!count_rows(&header, lines, first_row))
		return;

	struct table_header worse = *best->header;

	*best->header = header;
	best->first_row = first_row;
	best->names = count;
	header = worse;
}

/* A table of counters has numbers in its rows, by which table_sniff() also passes over titles. */
static void consider_sniffed(struct header_choice *best, const line_list *lines)
{
	AUTO_CSV_ROW row = { 0 };
	struct table_layout layout;

	if (!table_sniff(lines, 1, &layout) || layout.too_wide)
		return;
	csv_row_split(&row, lines->at + layout.header, lines->len - layout.header,
		      layout.delimiter);
	consider(best, lines, layout.delimiter, &row, layout.data);
	best->header->has_numbers = true;
}

static bool is_row_of_data(const struct csv_row *row)
{
	return csv_row_extent(row) > 1 && !row_header_names(row);
}

/* Any other has its header above its first row. */
static void consider_lines(struct header_choice *best, const line_list *lines, char delimiter)
{
	AUTO_CSV_ROW row = { 0 };

	for (size_t at = 0; at < MIN(lines->len, HEADER_SEARCH_LINES); at++) {
		if (csv_row_split(&row, lines->at + at, 1, delimiter) != ROW_OK)
			continue;
		if (is_row_of_data(&row) && count_rows(best->header, lines, at))
			return;
		/* Below a header, a row of words is one of its rows unless it is wider. */
		if (csv_row_extent(&row) > MAX(best->header->columns.len, 1))
			consider(best, lines, delimiter, &row, at + 1);
	}
}

/* They take the place of a header that is as wide, and else name rows that have none. */
static void use_given_names(struct header_choice *best, const line_list *lines, const char *given)
{
	AUTO_CSV_ROW names = { 0 };
	struct slice text = slice_of(given);
	size_t most = 0;

	csv_row_split(&names, &text, 1, ',');
	vec_each(name, &names.cells) /* sacct's --format may give widths, as in JobName%30 */
		if (name->len && is_digit(name->ptr[name->len - 1]) && slice_has(*name, '%'))
			slice_cut(&(struct slice){ name->ptr, name->len }, '%', name);
	if (best->names && best->header->columns.len == names.cells.len &&
	    (best->header->has_numbers || !best->first_row || repeats(best->header, &names))) {
		set_names(best->header, &names);
		return;
	}
	for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
		AUTO(table_header_release) struct table_header header = { *delimiter };

		set_names(&header, &names);

		size_t rows = count_rows(&header, lines, 0);

		if (rows <= most)
			continue;
		most = rows;
		best->header->delimiter = *delimiter;
		set_names(best->header, &names);
		best->first_row = 0;
		best->names = names.cells.len;
	}
}

bool table_header_find(const line_list *lines, const char *given, struct table_header *out,
		       size_t *first_row)
{
	struct header_choice best = { out };

	consider_sniffed(&best, lines);
	if (out->columns.len < 2 && find_fixed(lines, out, first_row)) {
		out->delimiter = 0;
		return true;
	}
	for (const char *delimiter = ",\t;|"; *delimiter; delimiter++)
		consider_lines(&best, lines, *delimiter);
	if (given)
		use_given_names(&best, lines, given);
	if (!best.names)
		return false;
	*first_row = best.first_row;
	out->decimal_mark = table_sniff_decimal_mark(
		&(struct table_layout){ out->delimiter, .data = best.first_row }, lines);
	return true;
}

static size_t count_known_names(const struct table_header *header, const struct csv_row *row)
{
	enum { COMPARED = 64 };
	size_t known = 0;

	for (size_t i = 0; i < MIN(row->cells.len, COMPARED); i++) {
		struct slice cell = i ? row->cells.at[i] : uncommented(row->cells.at[i]);

		for (size_t k = 0; cell.len && k < MIN(header->columns.len, COMPARED); k++)
			known += slice_eq(cell, table_header_name(header, k));
	}
	return known;
}

bool table_header_follows(const struct table_header *header, struct slice line, bool is_after_gap,
			  struct csv_row *row, struct table_header *out)
{
	if (!header->delimiter || (line.len && is_digit(*line.ptr)) ||
	    csv_row_split(row, &line, 1, header->delimiter) != ROW_OK ||
	    row_header_names(row) < MAX(2, csv_row_extent(row) - 1))
		return false;

	size_t needed = !header->has_numbers ? 2 : is_after_gap ? 0 : 1;

	if (count_known_names(header, row) < needed)
		return false;
	*out = (struct table_header){ header->delimiter, header->decimal_mark,
				      header->has_numbers };
	set_names(out, row);
	return true;
}

bool table_header_equal(const struct table_header *a, const struct table_header *b)
{
	for (size_t i = 0; i < MIN(a->columns.len, b->columns.len); i++)
		if (!slice_eq(table_header_name(a, i), table_header_name(b, i)))
			return false;
	return a->columns.len == b->columns.len;
}
