/*
 * Splits a row of sacct -P. sacct escapes nothing, so a job's name may hold the delimiter and
 * newlines. A split is valid if each cell is a value of its column, and a row is read only if the
 * columns that we use come out the same in every valid split.
 */
#pragma once

#include "formats/jobs/sacct/layout.h"

/* Zero is empty. One is used for row after row. */
struct sacct_split {
	struct slice cells[SACCT_COLUMNS];
	bool doubtful[SACCT_COLUMNS]; /* after SPLIT_AMBIGUOUS */
	VEC(struct slice) pieces;     /* what lies between delimiters */
	VEC(uint8_t) marks;
	struct slurm_record scratch;
};

enum split_result {
	SPLIT_NONE,
	SPLIT_OPEN, /* none either, but the text may stop at a newline inside a cell */
	SPLIT_AMBIGUOUS,
	SPLIT_ONE,
};

void sacct_split_release(struct sacct_split *split);
/* Cuts at every delimiter, into `pieces`, and says whether there is one for each column. */
bool sacct_split_plainly(struct sacct_split *split, const struct sacct_layout *layout,
			 struct slice text);
/* Fills `pieces` and `cells`. */
enum split_result sacct_split_solve(struct sacct_split *split, const struct sacct_layout *layout,
				    struct slice text);
/* Gives a cell to the record. */
enum slurm_verdict sacct_cell_set(struct slurm_record *record, const struct sacct_layout *layout,
				  size_t column, struct slice cell);
