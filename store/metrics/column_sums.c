#include "metrics/column_sums.h"

#include <math.h>

#include "base/vectorised.h"

/* Waking a thread takes as long as adding a block, so it gets several. */
enum { BATCH_BYTES = 512 << 10, ROWS_AT_ONCE = 64, CACHE_LINE = 64 };

struct queued_block {
	size_t first_row, rows;
};

/* The bits of its numbers are at these offsets in the batch's bytes. */
struct queued_column {
	struct packed_integers digits, forms;
	size_t digits_at, forms_at;
	size_t first_unit; /* what to multiply the digits by, for each form */
};

static void batch_release(struct sum_batch *b)
{
	buf_release(&b->bytes);
	vec_release(&b->blocks);
	vec_release(&b->columns);
	vec_release(&b->units);
	vec_release(&b->rows);
	vec_release(&b->groups);
}

void column_sums_release(struct column_sums *s)
{
	task_finish(&s->task);
	batch_release(&s->filling);
	batch_release(&s->adding);
	vec_release(&s->columns);
	vec_release(&s->sums);
	vec_release(&s->reals);
}

void column_sums_resize(struct column_sums *s, size_t group_count)
{
	size_t count = group_count * s->columns.len;

	if (count > s->sums.len) {
		vec_reserve(&s->sums, count - s->sums.len);
		memset(s->sums.at + s->sums.len, 0, (count - s->sums.len) * sizeof(double));
	}
	s->sums.len = count;
}

/* Writes each number `stride` after the one before. */
static void read_column(const struct sum_batch *b, struct queued_column column,
			struct grouped_rows some, double *out, size_t stride)
{
	const double *units = b->units.at + column.first_unit;
	const double unit = *units;

	column.digits.bits = b->bytes.at + column.digits_at;
	column.forms.bits = b->bytes.at + column.forms_at;
	if (column.forms.width)
		for (size_t i = 0; i < some.count; i++)
			out[i * stride] = (double)packed_at(&column.digits, some.rows[i]) *
					  units[packed_at(&column.forms, some.rows[i])];
	else
		for (size_t i = 0; i < some.count; i++)
			out[i * stride] = (double)packed_at(&column.digits, some.rows[i]) * unit;
}

/* So few that they stay in the processor's cache while they are turned from columns into rows. */
VECTORISED static void add_some_rows(struct column_sums *s, const struct queued_column *columns,
				     struct grouped_rows some)
{
	const size_t width = s->columns.len;
	double *reals = s->reals.at;

	for (size_t i = 0; i < some.count; i++)
		for (size_t at = 0; at < width; at += CACHE_LINE / sizeof(double))
			__builtin_prefetch(s->sums.at + some.groups[i] * width + at);
	for (size_t column = 0; column < width; column++)
		read_column(&s->adding, columns[column], some, reals + column, width);
	for (size_t column = 0; column < width; column++)
		for (size_t i = 0; s->columns.at[column].is_weighted && i < some.count; i++)
			reals[i * width + column] *= reals[i * width + s->weight];
	for (size_t i = 0; i < some.count; i++) {
		double *restrict sums = s->sums.at + some.groups[i] * width;

		for (size_t column = 0; column < width; column++)
			sums[column] += reals[i * width + column];
	}
}

/* Empties `adding`. */
static void add_batch(void *context)
{
	struct column_sums *s = context;
	struct sum_batch *b = &s->adding;

	if (!b->blocks.len)
		return;
	column_sums_resize(s, b->group_count);
	vec_reserve(&s->reals, ROWS_AT_ONCE * s->columns.len);
	for (size_t i = 0; i < b->blocks.len; i++) {
		size_t end = b->blocks.at[i].first_row + b->blocks.at[i].rows;

		for (size_t at = b->blocks.at[i].first_row; at < end; at += ROWS_AT_ONCE)
			add_some_rows(s, b->columns.at + i * s->columns.len,
				      (struct grouped_rows){ b->rows.at + at, b->groups.at + at,
							     MIN(end - at, ROWS_AT_ONCE) });
	}
	b->bytes.len = b->blocks.len = b->columns.len = b->units.len = 0;
	b->rows.len = b->groups.len = 0;
}

/* Sees that `adding` has been added, and puts `filling` in its place. */
static void turn_batches(struct column_sums *s)
{
	task_finish(&s->task);
	add_batch(s); /* unless a thread did */

	struct sum_batch empty = s->adding;

	s->adding = s->filling;
	s->filling = empty;
}

static void queue_column(struct sum_batch *b, const struct value_columns *c, struct slice block,
			 const struct summed_column *column)
{
	const struct packed_numbers *numbers = &c->metrics.at[column->index];
	const struct packed_texts *forms = &numbers->forms;
	const struct quantity scaled = { .scale = column->scale };

	vec_push(&b->columns,
		 (struct queued_column){ numbers->digits, forms->ids,
					 b->bytes.len + (size_t)(numbers->digits.bits - block.ptr),
					 b->bytes.len + (size_t)(forms->ids.bits - block.ptr),
					 b->units.len });
	for (size_t i = 0; i < (size_t)1 << forms->ids.width; i++) {
		struct slice form = c->texts.at[forms->first + i];

		vec_push(&b->units,
			 form_is_missing(form)
				 ? NAN
				 : quantity_real(&scaled,
						 (struct number){ 1, form_exponent(form) }));
	}
}

void column_sums_add(struct column_sums *s, const struct value_columns *c, struct slice block,
		     struct grouped_rows rows)
{
	struct sum_batch *b = &s->filling;

	if (!s->columns.len)
		return;
	vec_each(column, &s->columns)
		queue_column(b, c, block, column);
	buf_add(&b->bytes, block);
	vec_push(&b->blocks, (struct queued_block){ b->rows.len, rows.count });
	vec_reserve(&b->rows, rows.count);
	vec_reserve(&b->groups, rows.count);
	memcpy(b->rows.at + b->rows.len, rows.rows, rows.count * sizeof(uint32_t));
	memcpy(b->groups.at + b->groups.len, rows.groups, rows.count * sizeof(uint32_t));
	b->rows.len = b->groups.len += rows.count;
	b->group_count = rows.group_count;
	if (b->bytes.len + b->rows.len * sizeof(uint64_t) < BATCH_BYTES)
		return;
	turn_batches(s);
	s->task = (struct task){ add_batch, s };
	task_start(&s->task);
}

void column_sums_finish(struct column_sums *s)
{
	turn_batches(s);
	add_batch(s);
}
