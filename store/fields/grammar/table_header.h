/* The header of a table, which names the cells of the rows below it. */
#pragma once

#include "parse/table_sniff.h"

/* Zero is empty. */
struct table_header {
	char delimiter;    /* as for csv_row_split(); 0 if the columns have fixed widths */
	char decimal_mark; /* or 0 if no number has shown it */
	bool has_numbers;  /* in its rows, so that a row of words after a gap is another header */
	VEC(struct header_column {
		uint32_t name_start, name_len; /* in `names` */
		uint32_t start, width;         /* in a row, if the widths are fixed */
		bool is_message;
	}) columns;
	struct buf names;
};

void table_header_release(struct table_header *header);

static inline struct slice table_header_name(const struct table_header *header, size_t column)
{
	const struct header_column *c = &header->columns.at[column];

	return slice_head(slice_from(buf_slice(&header->names), c->name_start), c->name_len);
}

/*
 * Finds the header among the first lines of a file that is known to be a table, and says at which
 * of them its rows start. `given` is what --columns said, or NULL. `out` starts as zero.
 */
bool table_header_find(const line_list *lines, const char *given, struct table_header *out,
		       size_t *first_row);

/*
 * Whether a later line is a header too, as where dumps were appended to each other. If so it is put
 * in `out`, which starts as zero. `row` is scratch space.
 */
bool table_header_follows(const struct table_header *header, struct slice line, bool is_after_gap,
			  struct csv_row *row, struct table_header *out);
bool table_header_equal(const struct table_header *a, const struct table_header *b);

/* Whether the line is a row of the table. It may lack its last cells if a quote is left open. */
bool table_header_split(const struct table_header *header, struct slice line, struct csv_row *row);
/* The one to read a cell's number with. */
char table_header_decimal_mark(const struct table_header *header, struct slice cell);
