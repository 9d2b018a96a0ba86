#include "metrics/model/folded_rows.h"

#include <math.h>

/* Scattered, so that a fold does not fall in step with a sweep of some setting. */
static size_t even_fold(size_t row)
{
	return (row + ((row / FOLDS * 0x9e3779b97f4a7c15) >> 40)) % FOLDS;
}

/* The training row that is the `taken`th of those taken. */
static size_t row_of(const struct folded_rows *r, size_t taken)
{
	return r->count == r->training->rows ? taken : taken * r->training->rows / r->count;
}

static size_t cell_of(const struct folded_rows *r, size_t taken)
{
	const struct training *t = r->training;

	return even_fold(taken) +
	       (t->program_fold_count ? FOLDS * t->program_folds[row_of(r, taken)] : 0);
}

/* Gives for each place the row that goes there. */
static size_t *lay_out_cells(struct folded_rows *r)
{
	const struct training *t = r->training;
	size_t *order = xcalloc(r->count, sizeof(size_t));
	size_t ends[COUNT_OF(r->cells)];

	r->cell_count = FOLDS * MAX(t->program_fold_count, 1);
	for (size_t row = 0; row < r->count; row++)
		r->cells[cell_of(r, row)].rows++;
	for (size_t i = 0, first = 0; i < r->cell_count; first += r->cells[i++].rows) {
		r->cells[i] =
			(struct fold_cell){ first, r->cells[i].rows, { i % FOLDS, i / FOLDS } };
		ends[i] = first;
	}
	for (size_t row = 0; row < r->count; row++)
		order[ends[cell_of(r, row)]++] = row_of(r, row);
	return order;
}

static double *in_order(const double *column, const size_t *order, size_t rows)
{
	double *out = xrealloc(NULL, rows, sizeof(double));

	for (size_t i = 0; i < rows; i++)
		out[i] = column[order[i]];
	return out;
}

static void take_column(struct folded_rows *r, const size_t *order, size_t column)
{
	if (column == NO_COLUMN)
		return;
	while (r->columns.len <= column)
		vec_push(&r->columns, NULL);
	if (!r->columns.at[column])
		r->columns.at[column] = in_order(r->training->columns[column], order, r->count);
}

void folded_rows_init(struct folded_rows *r, const struct training *t, size_t most)
{
	*r = (struct folded_rows){ t, MIN(t->rows, most), { FOLDS, t->program_fold_count } };

	AUTO_FREE size_t *order = lay_out_cells(r);

	for (size_t i = 0; i < t->counter_count; i++)
		take_column(r, order, t->counters[i]);
	for (size_t i = 0; i < t->setting_count; i++)
		take_column(r, order, t->settings[i]);
	take_column(r, order, t->frequency);
	take_column(r, order, t->cycles);
	take_column(r, order, t->seconds);
	r->targets = in_order(t->target, order, r->count);
	r->weights = xrealloc(NULL, r->count, sizeof(double));
	for (size_t row = 0; row < r->count; row++) {
		r->weights[row] = t->positive ? 1 / r->targets[row] : 1;
		r->targets[row] *= r->weights[row];
		r->target_sum += fabs(r->targets[row]);
	}
}

void folded_rows_release(struct folded_rows *r)
{
	vec_each(column, &r->columns)
		free(*column);
	free((void *)r->columns.at);
	free(r->weights);
	free(r->targets);
}
