#include "metrics/derived_table.h"

struct run_feed {
	const struct run *run;
	struct table_feed table;
	struct buf shape, next_shape; /* tell whether a block is of the same kind as the last */
	bool reads_columns, may_merge;
	struct merged_rows merged;
	series_list series;
	bool has_new_sample, wants_sample; /* while values are fed one by one */
};

static void feed_release(struct run_feed *r)
{
	vec_release(&r->table.columns);
	vec_release(&r->table.settings);
	vec_release(&r->table.rows);
	row_groups_release(&r->table.groups);
	buf_release(&r->shape);
	buf_release(&r->next_shape);
	merged_rows_release(&r->merged);
	vec_release(&r->series);
}

void table_feed_group(struct table_feed *f, size_t passed_label)
{
	const struct value_columns *c = &f->block->columns;

	row_groups_start(&f->groups, c);
	for (size_t i = 0; i < c->labels.len; i++)
		if (i != passed_label)
			row_groups_by_label(&f->groups, c, &c->labels.at[i]);
	vec_each(setting, &f->settings)
		row_groups_by_number(&f->groups, c, &c->metrics.at[*setting]);
}

/* 1 if the sample is wanted. */
static int enter_sample(const struct table_feed *f, const struct value *value, struct error *err)
{
	TRY(derivation_end_sample(f->derivation, err));
	return f->grouping ? f->grouping->enter(value, f->grouping->context, err) : 1;
}

int table_feed_start_sample(struct table_feed *f, const struct value *value, struct error *err)
{
	int is_wanted = enter_sample(f, value, err);

	if (is_wanted > 0)
		TRY(derivation_start_sample(f->derivation, value, err));
	return is_wanted;
}

static int flush(struct run_feed *r, struct error *err)
{
	TRY(merged_rows_flush(&r->merged, &r->table, err));
	return row_series_flush(&r->series, &r->table, err);
}

/* False if it matters which row a sample is, or what came before it, and not only its labels. */
static bool labels_tell_all(const struct table_feed *f)
{
	const struct column_block *block = f->block;
	unsigned label_roles = 0;

	vec_each(label, &block->columns.labels)
		label_roles |= block->names[label->name].as_label;
	if (label_roles & (LABEL_BLOCK | LABEL_INTERVAL | LABEL_LAUNCH | LABEL_NOTE))
		return false;
	if (value_columns_have_times(&block->columns))
		return !f->grouping || !f->grouping->by_time;
	return !repeat_finder_may_count(&f->derivation->placer.repeats, block);
}

/* False if there are too many. */
static bool list_columns(struct run_feed *r)
{
	struct table_feed *f = &r->table;

	f->columns.len = f->settings.len = 0;
	for (size_t i = 0; i < f->block->columns.metrics.len; i++) {
		const struct block_name *name =
			&f->block->names[f->block->columns.metrics.at[i].forms.name];

		if (name->as_column ||
		    (f->grouping && slice_eq(name->metric.name, f->grouping->name)))
			vec_push(&f->settings, i);
		if (!run_counts(r->run, name->metric))
			continue;

		struct used_column column = { i, *derivation_use(f->derivation, name->metric) };

		column.use.column = (uint8_t)f->columns.len;
		if (column.use.term_count)
			vec_push(&f->columns, column);
	}
	return f->columns.len <= MOST_USED_COLUMNS;
}

static void put_shape(struct buf *out, const struct table_feed *f)
{
	const struct value_columns *c = &f->block->columns;

	buf_set(out, f->block->listed);
	put_text(out, slice_of(values_source(f->values)));
	put_uint(out, value_columns_have_times(c));
	put_uint(out, c->labels.len);
	vec_each(label, &c->labels)
		put_uint(out, label->name);
	vec_each(metric, &c->metrics)
		put_uint(out, metric->forms.name);
}

static int follow_shape(struct run_feed *r, struct error *err)
{
	put_shape(&r->next_shape, &r->table);
	if (slice_eq(buf_slice(&r->shape), buf_slice(&r->next_shape)))
		return 0;
	TRY(flush(r, err));
	buf_set(&r->shape, buf_slice(&r->next_shape));
	r->reads_columns = labels_tell_all(&r->table) && list_columns(r);
	r->may_merge = r->reads_columns && merged_rows_plan(&r->merged, &r->table);
	return 0;
}

static int feed_block(struct values *values, const struct column_block *block, void *context,
		      struct error *err)
{
	struct run_feed *r = context;
	struct table_feed *f = &r->table;

	f->values = values;
	f->block = block;
	f->rows.len = 0;
	vec_reserve(&f->rows, f->block->columns.rows);
	for (uint32_t row = 0; row < f->block->columns.rows; row++)
		if (f->block->is_whole || values_take_row(f->values, row))
			f->rows.at[f->rows.len++] = row;
	if (!f->rows.len)
		return 1;
	TRY(follow_shape(r, err));
	if (!r->reads_columns)
		return 0;
	/* The two ways number their groups in one table, so only one may have any. */
	if (r->may_merge && merged_rows_suit(&r->merged, f)) {
		TRY(row_series_flush(&r->series, f, err));
		TRY(merged_rows_add(&r->merged, f, err));
	} else {
		TRY(merged_rows_flush(&r->merged, f, err));
		TRY(row_series_add(&r->series, f, err));
	}
	return 1;
}

static int feed_value(const struct value *value, void *context, struct error *err)
{
	struct run_feed *r = context;

	TRY(flush(r, err));
	r->has_new_sample |= value->starts_sample;
	if (!run_counts(r->run, value->metric))
		return 0;
	if (r->has_new_sample) {
		int is_wanted = enter_sample(&r->table, value, err);

		TRY(is_wanted);
		r->wants_sample = is_wanted;
		r->has_new_sample = false;
	}
	return r->wants_sample ? derivation_add(r->table.derivation, value, err) : 0;
}

int derivation_add_grouped(struct derivation *d, const struct snapshot *snapshot,
			   const struct run *run, const struct sample_grouping *grouping,
			   struct error *err)
{
	AUTO(feed_release) struct run_feed r = { run, { d, grouping } };

	TRY(derivation_enter_run(d, run, err));
	d->placer.repeats.rows_are_runs = grouping && grouping->rows_are_runs;
	TRY(values_each(snapshot, run, feed_block, feed_value, &r, err));
	return flush(&r, err);
}

int derivation_add_run(struct derivation *d, const struct snapshot *snapshot, const struct run *run,
		       struct error *err)
{
	return derivation_add_grouped(d, snapshot, run, NULL, err);
}
