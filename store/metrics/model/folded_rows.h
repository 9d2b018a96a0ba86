/*
 * The training rows in the order that cross-validation needs. There are two ways to split them into
 * folds: evenly, and by program. Rows that share a fold in both make a cell, and lie side by side,
 * so that all arithmetic runs over plain stretches of columns.
 */
#pragma once

#include "metrics/model/fit.h"

enum fold_split { BY_ROWS, BY_PROGRAMS, SPLITS };

struct fold_cell {
	size_t first, rows;
	size_t folds[SPLITS];
};

struct folded_rows {
	const struct training *training;
	size_t count;
	size_t fold_counts[SPLITS]; /* 0 if nothing tells programs apart */
	struct fold_cell cells[FOLDS * FOLDS];
	size_t cell_count;
	VEC(double *) columns; /* as the training has them; NULL for one that no term can use */
	/* A row's terms and target are multiplied by its weight, so that errors count as relative.
	 */
	double *weights, *targets;
	double target_sum; /* of their sizes */
};

/* Takes at most so many rows, evenly. */
void folded_rows_init(struct folded_rows *r, const struct training *t, size_t most);
void folded_rows_release(struct folded_rows *r);
