/* What the parts of the reader of sacct's tables share. */
#pragma once

#include "formats/date_order.h"
#include "formats/jobs/sacct/split.h"
#include "parse/csv_row.h"

struct sacct_table {
	const struct file_info *file;
	struct sacct_layout layout;
	struct date_orders date_orders;
	struct date_doubt first_date; /* of those whose order is open */
	bool told_times, told_headerless;

	const struct window *window;
	struct sink *sink;

	struct slurm_record record;
	struct sacct_split split;
	struct csv_row quoted;
	struct buf joined; /* the lines of a row that has several */
};

/* Whether the line is a row by itself. They need no window or sink. */
bool sacct_delimited_fits(struct sacct_table *t, struct slice line);
bool sacct_fixed_fits(struct sacct_table *t, struct slice line);

/*
 * These read or report the row that starts on the window's line `first`, which is neither blank nor
 * a header. They return how many lines they took, or 0 if they need to see more.
 */
size_t sacct_delimited_read(struct sacct_table *t, size_t first);
size_t sacct_fixed_read(struct sacct_table *t, size_t first);

void sacct_record_begin(struct sacct_table *t);
/* Warns of a value that is left out, but only once of the format of times. */
void sacct_warn_value(struct sacct_table *t, size_t column, struct slice cell,
		      enum slurm_verdict verdict);
/* Ties lines that make no record to their job. */
void sacct_mention(struct sacct_table *t, size_t first, size_t last, struct job_id id);
