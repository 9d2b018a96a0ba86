/* Finds a table of numbers in the first lines of a file: its delimiter, header and decimal mark. */
#pragma once

#include "parse/csv_row.h"

/* Lines of a file's head. Release with vec_release(). */
typedef VEC(struct slice) line_list;

void lines_split(line_list *out, struct slice head);

/*
 * The content of a line that may have been copied from a terminal or a web page: without colours,
 * and with spaces for no-break spaces. If it had either, the result is in `room`.
 */
struct slice line_without_styling(struct slice line, struct buf *room);

struct table_layout {
	char delimiter;
	size_t header;  /* the index of its first line */
	size_t data;    /* the first line after the header and any row of units */
	size_t titles;  /* lines above the header that are neither blank nor comments */
	size_t names;   /* cells of the header that are not empty */
	size_t cells;   /* in most rows, which may differ from the header by a last delimiter */
	size_t fitting; /* rows with that many cells and a number */
	size_t misfits; /* rows with another number of cells */
	size_t wordy;   /* the other rows */
	size_t values;  /* cells of the first row that are numbers or missing */
	bool too_wide;  /* the header is past TABLE_COLUMNS; nothing else but `header` is known */
};

/* Whether there is a header of at least `min_names` names, with a row of numbers below it. */
bool table_sniff(const line_list *lines, size_t min_names, struct table_layout *out);

/*
 * For a table without a header: whether there are rows of numbers with so many cells. If `cells` is
 * 0, any number above one will do. Both `header` and `data` are then the first such row.
 */
bool table_sniff_bare(const line_list *lines, size_t cells, struct table_layout *out);

/* The mark that most numbers below the header show: '.', ',' or 0. */
char table_sniff_decimal_mark(const struct table_layout *t, const line_list *lines);

/* A quick test: whether some delimiter parts the line into cells, one of which is a number. */
bool line_may_be_row(struct slice line);
/* The number of names in a row that could be a header, else 0. */
size_t row_header_names(const struct csv_row *row);
/* Whether a line starts with #, and not as a spreadsheet's error does, or is a code fence. */
bool line_is_comment(struct slice line, char delimiter);
