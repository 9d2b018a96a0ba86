#include "metrics/model/training_rows.h"

#include <math.h>

enum { MOST_CELLS = 1 << 20, MOST_INPUTS = 512 };
#define LEAST_COMPLETE 0.75 /* of the rows, which gaps in the inputs may not reduce further */

struct kept_column {
	size_t column;
	uint64_t present;
};

struct row_taker {
	struct training_rows *out;
	struct row_test test;
	VEC(struct kept_column) inputs; /* those with the fewest gaps first */
	VEC(size_t) taken;              /* those, the target and the program */
	uint64_t seen;
};

void training_rows_release(struct training_rows *r)
{
	for (size_t i = 0; i < r->column_count; i++)
		free(r->columns[i]);
	free((void *)r->columns);
	free(r->numbers);
	*r = (struct training_rows){ 0 };
}

size_t training_rows_cost(const struct training_rows *r)
{
	size_t cells = r->sampled;

	for (size_t i = 0; i < r->column_count; i++)
		cells += 1 + (r->columns[i] ? r->sampled : 0);
	return cells * sizeof(double);
}

static void taker_release(struct row_taker *t)
{
	vec_release(&t->inputs);
	vec_release(&t->taken);
}

static int count_row(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	struct row_taker *t = context;

	if (!t->test.passes(t->test.context, row, values))
		return 0;
	t->out->available++;
	vec_each(input, &t->inputs)
		input->present += !isnan(values[input->column]);
	return 0;
}

static int take_row(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	struct row_taker *t = context;
	struct training_rows *r = t->out;

	if (!t->test.passes(t->test.context, row, values) ||
	    ++t->seen * r->sampled / r->available == r->count)
		return 0;
	vec_each(column, &t->taken)
		r->columns[*column][r->count] = values[*column];
	r->numbers[r->count++] = row;
	return 0;
}

static int by_presence(const void *left, const void *right)
{
	const struct kept_column *a = left;
	const struct kept_column *b = right;

	return a->present != b->present ? COMPARE(b->present, a->present)
					: COMPARE(a->column, b->column);
}

/* Leaves out the inputs with many gaps, and then the rows in which another has one. */
static void close_gaps(struct row_taker *t)
{
	struct training_rows *r = t->out;
	AUTO_FREE bool *gap = xcalloc(r->count + 1, sizeof(bool));
	size_t fullest = 0;
	size_t kept = 0;

	vec_each(input, &t->inputs) {
		double **column = &r->columns[input->column];
		size_t left = 0;

		for (size_t i = 0; i < r->count; i++)
			left += !gap[i] && !isnan((*column)[i]);
		fullest = MAX(fullest, left);
		if ((double)left < LEAST_COMPLETE * (double)fullest) {
			free(TAKE(*column));
			r->sparse++;
			continue;
		}
		for (size_t i = 0; i < r->count; i++)
			gap[i] |= isnan((*column)[i]);
	}
	for (size_t i = 0; i < r->count; i++) {
		if (gap[i])
			continue;
		vec_each(column, &t->taken)
			if (r->columns[*column])
				r->columns[*column][kept] = r->columns[*column][i];
		r->numbers[kept++] = r->numbers[i];
	}
	r->count = kept;
}

static void take_column(struct row_taker *t, size_t column)
{
	if (column == NO_COLUMN || t->out->columns[column])
		return;
	t->out->columns[column] = xcalloc(t->out->sampled + 1, sizeof(double));
	vec_push(&t->taken, column);
}

int training_rows_take(struct training_rows *r, const struct observations *o,
		       const struct model_plan *plan, size_t program, struct row_test test,
		       struct error *err)
{
	AUTO(taker_release) struct row_taker t = { r, test };

	for (size_t i = 0; i < plan->columns.len; i++)
		if (plan->columns.at[i].role > ROLE_TARGET)
			vec_push(&t.inputs, (struct kept_column){ i });
	TRY(observations_each(o, count_row, &t, err));
	vec_sort(&t.inputs, by_presence);
	while (t.inputs.len && !vec_last(&t.inputs)->present)
		t.inputs.len--;
	r->sparse = t.inputs.len - MIN(t.inputs.len, MOST_INPUTS);
	t.inputs.len -= r->sparse;
	r->sampled = MIN(r->available, MIN(MOST_TRAINING_ROWS, MOST_CELLS / (t.inputs.len + 1)));
	r->column_count = plan->columns.len;
	r->columns = (double **)xcalloc(r->column_count, sizeof(double *));
	r->numbers = xcalloc(r->sampled + 1, sizeof(uint64_t));
	take_column(&t, plan->target);
	take_column(&t, program);
	vec_each(input, &t.inputs)
		take_column(&t, input->column);
	TRY(observations_each(o, take_row, &t, err));
	close_gaps(&t);
	return 0;
}
