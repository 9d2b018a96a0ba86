/* The cells of a .tsv row. Each ends with a tab, and a missing value is NA. */
#pragma once

#include "base/buf.h"

/* Missing if it is empty. */
void put_text_cell(struct buf *out, struct slice text);
/* These two are missing if they are INT64_MIN, as TIME_NONE is. */
void put_time_cell(struct buf *out, int64_t time);
void put_integer_cell(struct buf *out, int64_t value);
/* `parts` of a `whole`, which is a power of ten, as a decimal. Missing if it is negative. */
void put_fraction_cell(struct buf *out, int64_t parts, int64_t whole);

/* Turns the last cell's tab into the end of the row. */
static inline void end_row(struct buf *out)
{
	out->at[out->len - 1] = '\n';
}
