/*
 * store/parse reads the small things that many formats have in common, so that each has one set of
 * rules: rows of cells (this file), numbers (number_read.h), levels (level.h) and times (time/).
 * Text goes in as a slice, and a value comes out. For a table, a reader in store/formats first
 * shows table_sniff.h the start of the file to learn its delimiter, header and decimal mark. It
 * then splits each row here, and reads each cell as a number or a time.
 *
 * This file splits the lines of a delimited table into cells, with the quoting of RFC 4180.
 */
#pragma once

#include "base/buf.h"

enum {
	TABLE_COLUMNS = 65536,     /* at most */
	TABLE_QUOTED_LINES = 1000, /* a quote that is open for longer was a stray one */
};

/* As a delimiter: cells between pipes, with Markdown's escapes and emphasis and no quoting. */
enum { TABLE_MARKDOWN = '\n' };

enum row_status {
	ROW_OK,
	ROW_UNFINISHED, /* the lines end inside a quoted cell */
	ROW_BAD_QUOTE,  /* a quote on the first line is never properly closed */
	ROW_TOO_WIDE,
};

/* Zero is empty. Reuse one for row after row, which keeps its memory. */
struct csv_row {
	/* Without quotes or padding. They point into the lines or the row, until its next use. */
	VEC(struct slice) cells;
	size_t lines; /* how many the row takes up; 1 unless the status is ROW_OK */
	struct buf unquoted;
};

void csv_row_release(struct csv_row *row);
#define AUTO_CSV_ROW AUTO(csv_row_release) struct csv_row

/* Splits the row that starts at lines[0]. A byte order mark and a final CR are dropped. */
enum row_status csv_row_split(struct csv_row *row, const struct slice *lines, size_t count,
			      char delimiter);

/* The number of cells up to the last one that is not empty; 0 for a blank row. */
size_t csv_row_extent(const struct csv_row *row);

/* The index of the cell with that text, or SIZE_MAX. */
size_t csv_row_find(const struct csv_row *row, const char *text);

/* Empty if the row has no such cell. */
static inline struct slice csv_row_cell(const struct csv_row *row, size_t index)
{
	return index < row->cells.len ? row->cells.at[index] : S("");
}

/* Whether the line is like the |---|:-:| under a Markdown table's header. */
bool line_is_rule(struct slice line);
