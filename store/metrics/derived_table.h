/*
 * Feeds a run to a derivation. The blocks of a long table are read by column, and their rows are
 * put into groups that agree in host, job and labels (row_groups.h). Then one of two things saves
 * most of the work:
 *
 *   - Rows without time stamps are summed, and each group is fed as one sample (merged_rows.c).
 *   - Otherwise each group is a series. Its first row is fed in full, and makes the tracks to which
 *     the others add their numbers (row_series.c).
 *
 * Any other block is fed a value at a time. This header is private to those three files.
 */
#pragma once

#include "metrics/column_sums.h"
#include "metrics/derived_intake.h"
#include "metrics/row_groups.h"

/* A column that some formula needs. */
struct used_column {
	size_t index; /* among the block's metrics */
	struct metric_use use;
};

/* Blocks that have the same source, names and columns, one after another. */
struct table_feed {
	struct derivation *derivation;
	const struct sample_grouping *grouping; /* or NULL */
	struct values *values;
	VEC(struct used_column) columns;
	VEC(size_t) settings; /* the metrics whose numbers tell rows apart, as labels do */
	struct row_groups groups;
	/* Of the block in hand. */
	const struct column_block *block;
	VEC(uint32_t) rows; /* those that are the run's */
};

static inline const struct packed_numbers *used_numbers(const struct table_feed *f, size_t column)
{
	return &f->block->columns.metrics.at[f->columns.at[column].index];
}

/* Starts to group the block's rows: by settings, and by each label but the one with this index. */
void table_feed_group(struct table_feed *f, size_t passed_label);
/* 1 if the value's sample is wanted, and then the derivation holds it. */
int table_feed_start_sample(struct table_feed *f, const struct value *value, struct error *err);

/* Zero is empty. */
struct merged_rows {
	struct column_sums sums; /* of the used columns; levels are weighted by the time */
	bool has_levels;
	size_t region;      /* the label that the whole can do without, or SIZE_MAX */
	bool keeps_regions; /* all the same */
	struct buf source;
	VEC(struct merged_row) rows;
	struct buf records;
	VEC(uint32_t) ids; /* for the rows of the block in hand */
};

void merged_rows_release(struct merged_rows *m);
/* For the first block of its kind, while `m` has no rows. False if such blocks cannot be summed. */
bool merged_rows_plan(struct merged_rows *m, const struct table_feed *f);
/* Whether the block in hand can be summed too. */
bool merged_rows_suit(const struct merged_rows *m, const struct table_feed *f);
int merged_rows_add(struct merged_rows *m, struct table_feed *f, struct error *err);
/* Feeds the sums, and empties it. */
int merged_rows_flush(struct merged_rows *m, struct table_feed *f, struct error *err);

/* One for each group. Zero is empty. */
typedef VEC(struct row_series) series_list;

int row_series_add(series_list *list, struct table_feed *f, struct error *err);
int row_series_flush(series_list *list, struct table_feed *f, struct error *err);
