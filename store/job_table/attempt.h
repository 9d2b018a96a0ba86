/* What follows from the times in one row of the table. All of it needs TIME_COLUMNS. */
#pragma once

#include "job_table/page.h"

#define TIME_COLUMNS \
	(COLUMN(TABLE_FLAGS) | COLUMN(TABLE_STATE) | COLUMN(TABLE_SUBMIT) | COLUMN(TABLE_START) | \
	 COLUMN(TABLE_END) | COLUMN(TABLE_HEARD) | COLUMN(TABLE_ELAPSED))

static inline bool state_is_failure(int64_t state)
{
	const uint64_t failures = 1 << STATE_FAILED | 1 << STATE_TIMEOUT |
				  1 << STATE_OUT_OF_MEMORY | 1 << STATE_NODE_FAIL |
				  1 << STATE_BOOT_FAIL | 1 << STATE_DEADLINE;

	return failures >> state & 1;
}

static inline bool row_is_open(const struct job_rows *rows, uint32_t row)
{
	return rows->at[TABLE_FLAGS][row] & ROW_IS_ATTEMPT &&
	       rows->at[TABLE_END][row] == JOB_UNKNOWN &&
	       !state_is_finished((enum job_state)rows->at[TABLE_STATE][row]);
}

/* Its start, or else what its end and elapsed time imply, or JOB_UNKNOWN. */
static inline int64_t row_began(const struct job_rows *rows, uint32_t row)
{
	return began_at(rows->at[TABLE_START][row], rows->at[TABLE_END][row],
			rows->at[TABLE_ELAPSED][row]);
}

/* Its end, or else when it was last heard of, or JOB_UNKNOWN. */
static inline int64_t row_until(const struct job_rows *rows, uint32_t row)
{
	return MAX(rows->at[TABLE_END][row], rows->at[TABLE_HEARD][row]);
}

/* When it held its nodes, as attempt_window() gives it. False if it never started. */
static inline bool row_window(const struct job_rows *rows, uint32_t row, struct interval *out)
{
	int64_t end = row_is_open(rows, row) ? JOB_UNKNOWN : row_until(rows, row);

	*out = (struct interval){ row_began(rows, row), window_end(end) };
	return out->first != JOB_UNKNOWN;
}

/* For how many seconds it was allocated what it had, or JOB_UNKNOWN. */
static inline int64_t row_seconds(const struct job_rows *rows, uint32_t row)
{
	int64_t start = rows->at[TABLE_START][row];

	if (row_is_open(rows, row) && start != JOB_UNKNOWN)
		return MAX(row_until(rows, row) / MICROS - start / MICROS, 0);
	return rows->at[TABLE_STATE][row] == STATE_PENDING ? 0 : rows->at[TABLE_ELAPSED][row];
}

/* How many seconds it waited for its start, or JOB_UNKNOWN. */
static inline int64_t row_wait(const struct job_rows *rows, uint32_t row)
{
	return job_wait(rows->at[TABLE_FLAGS][row] & ROW_RAN, rows->at[TABLE_SUBMIT][row],
			rows->at[TABLE_START][row]);
}

/*
 * When it waited or ran. One that has not ended is taken to go on until `latest`, the last time
 * that is known of any job. False if it has no time at all.
 */
static inline bool row_life(const struct job_rows *rows, uint32_t row, int64_t latest,
			    struct interval *out)
{
	int64_t submit = rows->at[TABLE_SUBMIT][row];
	int64_t began = row_began(rows, row);
	int64_t until = row_until(rows, row);

	out->first = submit != JOB_UNKNOWN ? submit : began != JOB_UNKNOWN ? began : until;
	if (began != JOB_UNKNOWN)
		out->first = MIN(out->first, began);
	out->last = MAX(out->first, row_is_open(rows, row) ? latest : until);
	return out->first != JOB_UNKNOWN;
}
