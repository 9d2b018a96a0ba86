#include "parse/table_sniff.h"

#include "base/escape.h"
#include "base/line.h"
#include "base/simd.h"
#include "parse/number_read.h"

enum { HEADER_SEARCH_ROWS = 64, MEASURED_ROWS = 200, NAME_BYTES = 1024, WIDE_SAMPLE_BYTES = 4096 };

enum { WIDTH_CLASSES = 64 };

struct slice line_without_styling(struct slice line, struct buf *room)
{
	line = line_content(line);
	if (!slice_has(line, '\x1b') && !slice_has(line, '\xa0'))
		return line;
	for (room->len = 0; line.len;) {
		if (slice_skip(&line, S("\xc2\xa0")))
			buf_addc(room, ' ');
		else if (!slice_take(&line, ansi_length(line)).len)
			buf_add(room, slice_take(&line, 1));
	}
	return buf_slice(room);
}

void lines_split(line_list *out, struct slice head)
{
	enum { USUAL_LINE_BYTES = 32 };
	struct slice line;

	vec_reserve(out, head.len / USUAL_LINE_BYTES);
	while (slice_next(&head, '\n', &line))
		vec_push(out, line);
}

static bool is_number(struct slice cell)
{
	struct number_reading reading;

	if (!cell.len || !(is_digit(*cell.ptr) || slice_has(S("+-.,\u2212"), *cell.ptr)))
		return false;
	return number_read(cell, '.', &reading) == CELL_NUMBER ||
	       number_read(cell, ',', &reading) == CELL_NUMBER;
}

static bool has_number(const struct csv_row *row)
{
	vec_each(cell, &row->cells)
		if (is_number(*cell))
			return true;
	return false;
}

/* The line that a spreadsheet may put first to name its delimiter, as in sep=: */
static bool take_delimiter_hint(struct slice line, struct slice *delimiter)
{
	line = without_bom(line);
	slice_skip(&line, S("\""));
	if (line.len <= 4 || !slice_eq_nocase(slice_head(line, 4), S("sep=")))
		return false;
	*delimiter = slice_head(slice_from(line, 4), 1);
	return true;
}

static size_t length_to_delimiter(struct slice text)
{
	size_t n = 0;

	for (; n + LANES <= text.len; n += LANES) {
		byte_lanes b = lanes_at(text.ptr + n);
		unsigned found = lanes_bits((b == ',') | (b == ';') | (b == '\t') | (b == '|') |
					    (b == '\r'));

		if (found)
			return n + (size_t)__builtin_ctz(found);
	}
	while (n < text.len && text.ptr[n] != ',' && text.ptr[n] != ';' && text.ptr[n] != '\t' &&
	       text.ptr[n] != '|' && text.ptr[n] != '\r')
		n++;
	return n;
}

static bool is_cell_padding(char c)
{
	return c == ' ' || c == '"' || c == '*' || c == '`';
}

bool line_may_be_row(struct slice line)
{
	struct slice cell;

	if (take_delimiter_hint(line, &cell))
		return true;
	if (length_to_delimiter(line) == line.len)
		return false;
	for (line = without_bom(line); line.len; line = slice_from(line, 1)) {
		cell = slice_take(&line, length_to_delimiter(line));
		while (cell.len && is_cell_padding(*cell.ptr))
			cell = slice_from(cell, 1);
		while (cell.len && is_cell_padding(cell.ptr[cell.len - 1]))
			cell.len--;
		if (is_number(cell))
			return true;
	}
	return false;
}

/* Whether it holds a time of day, as a line of a log would. */
static bool has_clock(struct slice text)
{
	for (size_t i = 1; i + 4 < text.len; i++)
		if (text.ptr[i] == ':' && text.ptr[i + 3] == ':' && is_digit(text.ptr[i - 1]) &&
		    is_digit(text.ptr[i + 2]) && is_digit(text.ptr[i + 4]))
			return true;
	return false;
}

size_t row_header_names(const struct csv_row *row)
{
	size_t names = 0;

	vec_each(cell, &row->cells) {
		if (cell->len > NAME_BYTES || is_number(*cell) || has_clock(*cell))
			return 0;
		names += !number_is_missing(*cell);
	}
	return names;
}

/* Whether the row could give the units of the header above it. */
static bool row_is_units(const struct csv_row *row)
{
	size_t units = 0;
	size_t others = 0;
	size_t dashes = 0;

	vec_each(cell, &row->cells) {
		bool bracketed = slice_starts(*cell, S("[")) || slice_starts(*cell, S("("));

		if (slice_eq(*cell, S("-")))
			dashes++;
		else if (number_is_unit(*cell) || (bracketed && !number_is_missing(*cell)))
			units++;
		else if (is_number(*cell))
			return false;
		else
			others += cell->len > 0;
	}
	return units ? units >= others : dashes > others && !row->cells.at[0].len;
}

bool line_is_comment(struct slice line, char delimiter)
{
	struct slice first;

	line = without_bom(line);
	if (slice_starts(line, S("```")))
		return true;
	if (!slice_starts(line, S("#")))
		return false;
	slice_cut(&line, delimiter, &first);
	return !number_is_missing(slice_trim(first));
}

/* A walk over the rows that are not blank. */
struct row_walk {
	struct csv_row row;
	const line_list *lines;
	char delimiter;
	size_t start, next; /* lines */
	enum row_status status;
};

static void walk_release(struct row_walk *w)
{
	csv_row_release(&w->row);
}

static bool walk_next(struct row_walk *w)
{
	while (w->next < w->lines->len) {
		w->start = w->next;
		w->status = csv_row_split(&w->row, w->lines->at + w->start,
					  w->lines->len - w->start, w->delimiter);
		w->next += w->row.lines;
		if (w->status != ROW_OK || csv_row_extent(&w->row))
			return true;
	}
	return false;
}

static bool at_comment(const struct row_walk *w)
{
	return line_is_comment(w->lines->at[w->start], w->delimiter);
}

/* Counts the rows below a header of `cells` cells, of which `extent` reach its last name. */
static void measure(struct table_layout *t, const line_list *lines, size_t cells, size_t extent)
{
	AUTO(walk_release)
	struct row_walk w = { .lines = lines, .delimiter = t->delimiter, .next = t->data };
	size_t rows = 0;
	size_t bare = 0;
	size_t trailing = 0;
	size_t equal = 0;

	for (; rows < MEASURED_ROWS && walk_next(&w); rows++) {
		size_t count = w.row.cells.len;

		if (!rows && count == cells && row_is_units(&w.row))
			t->data = w.next;
		if (w.start < t->data || at_comment(&w))
			continue;
		if (t->delimiter == TABLE_MARKDOWN && !slice_has(lines->at[w.start], '|')) {
			t->wordy++;
			continue;
		}
		if (count == cells)
			equal++;
		else if (count == extent)
			bare++;
		else if (count == cells + 1 && csv_row_extent(&w.row) <= cells)
			trailing++;
		else {
			t->misfits++;
			continue;
		}
		*(has_number(&w.row) ? &t->fitting : &t->wordy) += 1;
	}
	t->cells = cells;
	if (MAX(bare, trailing) > equal)
		t->cells = bare > trailing ? extent : cells + 1;
}

static bool starts_as_header(struct slice line, char delimiter)
{
	AUTO_CSV_ROW row = { 0 };

	line = slice_head(line, WIDE_SAMPLE_BYTES);
	line.len = (size_t)((const char *)(memrchr(line.ptr, delimiter, line.len) ?: line.ptr) -
			    line.ptr);
	return csv_row_split(&row, &line, 1, delimiter) == ROW_OK && row_header_names(&row) > 1;
}

/*
 * For each width in cells, the last line so far that starts a row of that width with a number in
 * it.
 */
struct numeric_rows {
	size_t last[WIDTH_CLASSES]; /* from 1, by the number of cells modulo WIDTH_CLASSES */
	size_t counted;             /* the lines up to here */
};

/*
 * Whether measure() can find a fitting row below the row at which `header` stands. Any line of
 * prose may be a header, and this saves going through the rows below each of them again.
 */
static bool has_numeric_row(struct numeric_rows *known, const struct row_walk *header)
{
	AUTO(walk_release)
	struct row_walk w = { .lines = header->lines,
			      .delimiter = header->delimiter,
			      .next = MAX(known->counted, header->next) };
	size_t cells = header->row.cells.len;
	const size_t widths[] = { cells, cells + 1, csv_row_extent(&header->row) };

	for (size_t rows = 0;; rows++) {
		for (size_t i = 0; i < COUNT_OF(widths); i++)
			if (known->last[widths[i] % WIDTH_CLASSES] > header->next)
				return true;
		if (rows == MEASURED_ROWS || !walk_next(&w))
			return false;
		known->counted = w.next;
		if (has_number(&w.row))
			known->last[w.row.cells.len % WIDTH_CLASSES] = w.start + 1;
	}
}

/*
 * The header is the row with the most names that has rows of numbers below it. That passes over
 * titles, and over a row of group names. A real row beats a comment of the same width.
 */
static void find_with(const line_list *lines, char delimiter, size_t min_names,
		      struct table_layout *best)
{
	AUTO(walk_release) struct row_walk w = { .lines = lines, .delimiter = delimiter };
	struct numeric_rows numeric = { 0 };
	size_t titles = 0;
	size_t widest_data = 0;
	bool weak = false; /* `best` is a comment or a lone word, as a title can be */

	for (size_t rows = 0; rows < HEADER_SEARCH_ROWS && walk_next(&w);) {
		struct table_layout t = { .delimiter = delimiter,
					  .header = w.start,
					  .data = w.next,
					  .titles = titles,
					  .names = row_header_names(&w.row) };

		if (w.status == ROW_TOO_WIDE && !best->names &&
		    starts_as_header(lines->at[w.start], delimiter)) {
			*best = (struct table_layout){ .header = w.start,
						       .names = TABLE_COLUMNS,
						       .too_wide = true };
			return;
		}
		if (t.names >= min_names && t.names + weak > best->names && t.names > widest_data &&
		    has_numeric_row(&numeric, &w)) {
			measure(&t, lines, w.row.cells.len, csv_row_extent(&w.row));
			if (t.fitting) {
				*best = t;
				weak = at_comment(&w) || t.names == 1;
			}
		}
		if (at_comment(&w))
			continue;
		if (has_number(&w.row)) {
			/* Below a row of numbers, a header must be wider to be believed. */
			widest_data = MAX(widest_data, csv_row_extent(&w.row));
			weak = false;
		}
		titles++;
		rows++;
	}
}

static size_t count_values(const struct csv_row *row)
{
	size_t count = 0;

	vec_each(cell, &row->cells)
		count += is_number(*cell) || number_is_missing(*cell);
	return count;
}

/* The first header with a rule under it and numbers under that. */
static bool find_markdown(const line_list *lines, struct table_layout *out)
{
	AUTO_CSV_ROW row = { 0 };
	size_t titles = 0;

	for (size_t at = 0; at + 2 < lines->len; at++) {
		struct table_layout t = { TABLE_MARKDOWN, at, at + 2, titles };

		titles += slice_trim(lines->at[at]).len > 0;
		if (!slice_has(lines->at[at], '|') || !line_is_rule(lines->at[at + 1]) ||
		    csv_row_split(&row, lines->at + at, 1, TABLE_MARKDOWN) != ROW_OK)
			continue;
		t.names = csv_row_extent(&row);
		measure(&t, lines, row.cells.len, t.names);
		if (t.names && t.fitting) {
			t.cells = row.cells.len;
			csv_row_split(&row, lines->at + t.data, 1, TABLE_MARKDOWN);
			t.values = count_values(&row);
			*out = t;
			return true;
		}
	}
	return false;
}

/* As table_sniff_bare(), for one delimiter. Replaces `best` if more rows fit. */
static void find_bare_with(const line_list *lines, char delimiter, size_t cells,
			   struct table_layout *best)
{
	AUTO(walk_release) struct row_walk w = { .lines = lines, .delimiter = delimiter };

	for (size_t titles = 0; titles < HEADER_SEARCH_ROWS && walk_next(&w);) {
		size_t count = w.row.cells.len;
		size_t values = count_values(&w.row);
		bool fits = cells ? count == cells || csv_row_extent(&w.row) == cells
				  : count > 1 && values * 2 >= count;

		if (at_comment(&w))
			continue;
		if (!fits || !has_number(&w.row)) {
			titles++;
			continue;
		}

		struct table_layout t = { delimiter, w.start, w.start,
					  titles,    cells,   .values = values };

		measure(&t, lines, cells ? cells : count, cells ? cells : count);
		if (t.fitting > best->fitting)
			*best = t;
		return;
	}
}

bool table_sniff_bare(const line_list *lines, size_t cells, struct table_layout *out)
{
	*out = (struct table_layout){ 0 };
	for (const char *delimiter = "\t;,"; *delimiter; delimiter++)
		find_bare_with(lines, *delimiter, cells, out);
	return out->fitting;
}

char table_sniff_decimal_mark(const struct table_layout *t, const line_list *lines)
{
	AUTO(walk_release)
	struct row_walk w = { .lines = lines, .delimiter = t->delimiter, .next = t->data };
	size_t points = 0;
	size_t commas = 0;

	while (walk_next(&w)) {
		vec_each(cell, &w.row.cells) {
			char mark = number_decimal_mark(*cell);

			points += mark == '.' && !at_comment(&w);
			commas += mark == ',' && !at_comment(&w);
		}
	}
	if (points == commas)
		return 0;
	return points > commas ? '.' : ',';
}

bool table_sniff(const line_list *lines, size_t min_names, struct table_layout *out)
{
	struct slice delimiters = S("\t;,");

	if (lines->len)
		take_delimiter_hint(lines->at[0], &delimiters);
	if (find_markdown(lines, out))
		return true;
	*out = (struct table_layout){ 0 };
	for (size_t i = 0; i < delimiters.len; i++)
		find_with(lines, delimiters.ptr[i], min_names, out);
	return out->names;
}
