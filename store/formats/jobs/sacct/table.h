/*
 * store/formats/jobs/sacct has the two readers of sacct's output. For a table, sacct.c learns the
 * columns from a header or from --columns (layout.h), and hands each row to fixed.c or delimited.c.
 * sacct escapes nothing, so a delimited row may have to be searched for the one split in which
 * every cell fits its column (split.h). For --json, json.c gathers the text of one job at a time,
 * and json_job.c picks its members. Either way the values go into a Slurm record
 * (../slurm/values.h).
 *
 * This file has what the parts of the reader of tables share.
 */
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
