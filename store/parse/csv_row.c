#include "parse/csv_row.h"

/* Where the splitter stands. */
struct cell_place {
	const struct slice *lines;
	size_t count, index;
	struct slice rest; /* of lines[index] */
	char delimiter;
};

void csv_row_release(struct csv_row *row)
{
	vec_release(&row->cells);
	buf_release(&row->unquoted);
}

static inline void skip_padding(struct cell_place *p)
{
	while (p->rest.len && is_space(*p->rest.ptr) && *p->rest.ptr != p->delimiter)
		p->rest = slice_from(p->rest, 1);
}

static struct slice take_plain(struct cell_place *p)
{
	struct slice rest = p->rest;
	struct slice cell;

	slice_cut(&rest, p->delimiter, &cell);
	p->rest = slice_from(p->rest, cell.len);
	while (cell.len && is_space(cell.ptr[cell.len - 1]))
		cell.len--;
	return cell;
}

/* Copies a quoted cell's text, from its opening quote on. */
static enum row_status take_quoted(struct cell_place *p, struct buf *out)
{
	p->rest = slice_from(p->rest, 1);
	for (;;) {
		struct slice part;

		if (slice_cut(&p->rest, '"', &part)) {
			buf_add(out, part);
			if (!slice_skip(&p->rest, S("\"")))
				break;
			buf_addc(out, '"');
			continue;
		}
		if (++p->index == TABLE_QUOTED_LINES)
			return ROW_BAD_QUOTE;
		if (p->index == p->count)
			return ROW_UNFINISHED;
		slice_chop(&part, S("\r"));
		buf_add(out, part);
		buf_addc(out, '\n');
		p->rest = p->lines[p->index];
	}
	skip_padding(p);
	return !p->rest.len || *p->rest.ptr == p->delimiter ? ROW_OK : ROW_BAD_QUOTE;
}

/*
 * A quoted cell is copied into `unquoted`, which may still move. So its pointer stays NULL until
 * place_copies() sets it.
 */
static enum row_status take_cell(struct cell_place *p, struct buf *unquoted, struct slice *cell)
{
	skip_padding(p);
	if (p->rest.len && *p->rest.ptr == '"') {
		struct cell_place start = *p;
		size_t mark = unquoted->len;
		enum row_status status = take_quoted(p, unquoted);

		*cell = (struct slice){ NULL, unquoted->len - mark };
		if (status == ROW_OK || p->index != start.index)
			return status;
		/* Text that only begins with a quotation, as in: "big" run */
		*p = start;
		unquoted->len = mark;
	}
	*cell = take_plain(p);
	return ROW_OK;
}

static void place_copies(struct csv_row *row)
{
	const char *at = buf_room(&row->unquoted, 1) - row->unquoted.len;

	vec_each(cell, &row->cells) {
		if (cell->ptr)
			continue;
		cell->ptr = at;
		at += cell->len;
		*cell = slice_trim(*cell);
	}
}

bool line_is_rule(struct slice line)
{
	for (size_t i = 0; i < line.len; i++)
		if (!slice_has(S("|-: \t\r"), line.ptr[i]))
			return false;
	return slice_has(line, '|') && slice_has(line, '-');
}

static struct slice without_emphasis(struct slice cell)
{
	while (cell.len > 2 && slice_has(S("*`"), *cell.ptr) && cell.ptr[cell.len - 1] == *cell.ptr)
		cell = (struct slice){ cell.ptr + 1, cell.len - 2 };
	return cell;
}

static enum row_status split_markdown(struct csv_row *row, struct slice line)
{
	char *out = buf_room(&row->unquoted, line.len + 1);
	const char *start = out;

	line = slice_trim(line);
	slice_skip(&line, S("|"));
	if (!slice_ends(line, S("\\|")))
		slice_chop(&line, S("|"));
	for (size_t i = 0; i <= line.len && row->cells.len <= TABLE_COLUMNS; i++) {
		if (i == line.len || line.ptr[i] == '|') {
			vec_push(&row->cells,
				 without_emphasis(slice_trim(slice_between(start, out))));
			start = out;
			continue;
		}
		i += line.ptr[i] == '\\' && i + 1 < line.len &&
		     slice_has(S("|_*"), line.ptr[i + 1]);
		*out++ = line.ptr[i];
	}
	if (row->cells.len <= TABLE_COLUMNS)
		return ROW_OK;
	row->cells.len = 0;
	return ROW_TOO_WIDE;
}

/* The quick way for nearly every row: one that has no quotes, and is too short to be too wide. */
static void split_unquoted(struct csv_row *row, struct slice line, char delimiter)
{
	const char *end = line.ptr + line.len;

	vec_reserve(&row->cells, line.len + 1);

	struct slice *cell = row->cells.at;

	for (const char *at = line.ptr;; at++) {
		const char *stop = memchr(at, delimiter, (size_t)(end - at)) ?: end;

		*cell = slice_between(at, stop);
		if (at < stop && ((unsigned char)*at <= ' ' || (unsigned char)stop[-1] <= ' '))
			*cell = slice_trim(*cell);
		cell++;
		at = stop;
		if (at == end)
			break;
	}
	row->cells.len = (size_t)(cell - row->cells.at);
}

enum row_status csv_row_split(struct csv_row *row, const struct slice *lines, size_t count,
			      char delimiter)
{
	struct cell_place p = { lines, count, 0, without_bom(lines[0]), delimiter };

	row->cells.len = row->unquoted.len = 0;
	row->lines = 1;
	if (delimiter == TABLE_MARKDOWN)
		return split_markdown(row, p.rest);
	if (p.rest.len && p.rest.len < TABLE_COLUMNS && !slice_has(p.rest, '"')) {
		split_unquoted(row, p.rest, delimiter);
		return ROW_OK;
	}
	for (;; p.rest = slice_from(p.rest, 1)) {
		struct slice cell;
		enum row_status status = take_cell(&p, &row->unquoted, &cell);

		/* A delimiter at the end does not make another column. */
		if (row->cells.len >= TABLE_COLUMNS + (size_t)!cell.len)
			status = ROW_TOO_WIDE;
		if (status != ROW_OK) {
			row->cells.len = 0;
			return status;
		}
		if (!cell.len)
			cell.ptr = "";
		vec_push(&row->cells, cell);
		if (!p.rest.len)
			break;
	}
	if (row->unquoted.len)
		place_copies(row);
	row->lines = p.index + 1;
	return ROW_OK;
}

size_t csv_row_extent(const struct csv_row *row)
{
	size_t n = row->cells.len;

	while (n && !row->cells.at[n - 1].len)
		n--;
	return n;
}

size_t csv_row_find(const struct csv_row *row, const char *text)
{
	for (size_t i = 0; i < row->cells.len; i++)
		if (slice_eq(row->cells.at[i], slice_of(text)))
			return i;
	return SIZE_MAX;
}
