/*
 * A page is some thousands of rows of the table of jobs, with each column coded by itself, so that
 * a view reads only those that it needs. page_draft.h writes pages, and this file reads them.
 *
 * A column is its numbers less their least, in their largest common unit, coded as a segment's
 * columns are (db/codec/column.h). Texts are numbers in the page's own dictionary, which follows.
 */
#pragma once

#include "base/spool.h"
#include "job_table/columns.h"

/* The bytes of some pages: a temporary file, or the store's saved table. Shared. */
struct page_bytes {
	struct shared shared;
	struct spool spool;
};

struct page_bytes *page_bytes_new(void);

enum { LINE_BLOCK_SHIFT = 14 };

/* What is in memory of a page. Shared and immutable. */
struct job_page {
	struct shared shared;
	const struct page_bytes *bytes;
	uint64_t offset; /* of its first column */
	struct {
		uint32_t size;
		uint64_t checksum;
	} columns[TABLE_COLUMNS];
	uint32_t rows;
	uint32_t jobs; /* without the parents of arrays */
	uint64_t first_number, last_number;
	struct interval times; /* the least and the greatest in it */
	bool has_open_ends;    /* some job has not ended */
	int64_t batch_time;
	/* Which blocks of the store's lines name its jobs, by their numbers >> LINE_BLOCK_SHIFT. */
	VEC(uint64_t) line_blocks;
};

struct job_page *job_page_new(const struct page_bytes *bytes);
uint64_t job_page_size(const struct job_page *page);
/* False if none of these lines names one of its jobs. */
bool job_page_may_name(const struct job_page *page, uint64_t first_line, uint64_t end_line);

/*
 * A start is stored less the submit time, and an end less the start. This gives the column that is
 * subtracted, or the column itself if none is.
 */
static inline enum job_column column_base(enum job_column column)
{
	return column == TABLE_START || column == TABLE_END ? column - 1 : column;
}

/* Each of a job's first ranges of lines is stored as its distance from that of the job before. */
enum { RANGE_MEMORY = 16 };

/* Some columns of one page, decoded. Zero is empty, and one serves page after page. */
struct job_rows {
	const struct job_page *page; /* borrowed */
	uint64_t loaded;
	int64_t *at[TABLE_COLUMNS]; /* a text is its place in the dictionary */
	size_t room[TABLE_COLUMNS];
	struct page_dictionary {
		struct buf bytes;
		VEC(struct slice) texts;
	} dictionaries[TABLE_TEXTS];
	struct line_ranges lines;
	struct buf coded, scratch;
};

void job_rows_release(struct job_rows *rows);
#define AUTO_JOB_ROWS AUTO(job_rows_release) struct job_rows

/* Turns to the page, and decodes those of the columns that are not decoded yet. */
int job_rows_load(struct job_rows *rows, const struct job_page *page, uint64_t columns,
		  struct error *err);

static inline struct slice row_text(const struct job_rows *rows, enum job_column column,
				    uint32_t row)
{
	return rows->dictionaries[column].texts.at[rows->at[column][row]];
}

/* The first row of the job that has this one. Needs TABLE_EARLIER. */
static inline uint32_t row_first(const struct job_rows *rows, uint32_t row)
{
	return row - (uint32_t)rows->at[TABLE_EARLIER][row];
}

/* The lines that name the job whose last row this is, in order and apart. Borrowed. */
static inline struct line_ranges row_lines(const struct job_rows *rows, uint32_t row)
{
	int64_t first = row ? rows->at[TABLE_LINES][row - 1] : 0;

	return (struct line_ranges){ rows->lines.at + first,
				     (size_t)(rows->at[TABLE_LINES][row] - first) };
}

static inline uint64_t row_line_count(const struct job_rows *rows, uint32_t row)
{
	struct line_ranges ranges = row_lines(rows, row);
	uint64_t lines = 0;

	vec_each(range, &ranges)
		lines += range->count;
	return lines;
}

/* Appends the job's name under by-job. Needs NAMING_COLUMNS. */
void row_add_name(const struct job_rows *rows, uint32_t row, struct buf *out);
#define NAMING_COLUMNS (COLUMN(TABLE_NUMBER) | COLUMN(TABLE_SUFFIX))

/* Needs all columns. */
struct job_row row_whole(const struct job_rows *rows, uint32_t row);
