/*
 * Rows of a long table that have no time stamp and agree in their labels give the same figures as
 * one row of their sums: see derived_table.h. Rows are kept apart where a value is zero, negative
 * or missing in one and not in the other, as formulas pass over those. A level such as power is
 * averaged over the rows' run times.
 */
#include "metrics/derived_table.h"

enum { MOST_MERGED_ROWS = 1 << 16, MOST_MERGED_BYTES = 24 << 20 };

struct merged_row {
	uint64_t whole; /* its hash without its region */
	size_t record;  /* put_value_sample() of its first row, then why each missing value is */
	bool has_region;
};

void merged_rows_release(struct merged_rows *m)
{
	buf_release(&m->source);
	vec_release(&m->rows);
	buf_release(&m->records);
	column_sums_release(&m->sums);
	vec_release(&m->ids);
}

static bool input_is_level(enum formula_input input)
{
	for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++)
		if (f->a == input && (f->method == BY_INTEGRAL || f->method == BY_LEVEL ||
				      f->method == BY_MEAN || f->method == BY_SHORTFALL))
			return true;
	return false;
}

/* Whether the formulas give the same for a sum of rows with these inputs as for those rows. */
static bool inputs_merge(const bool has[INPUT_COUNT])
{
	for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++)
		if (f->method == BY_WEIGHTED && has[f->a])
			return false;
	for (size_t i = 0; i < COMPUTED_COUNT; i++)
		if (has[computed_inputs[i].a] && has[computed_inputs[i].b])
			return false;
	return true;
}

static bool plan_columns(struct merged_rows *m, const struct table_feed *f)
{
	bool has[INPUT_COUNT] = { 0 };
	size_t times = 0;

	m->has_levels = false;
	m->sums.columns.len = 0;
	for (size_t i = 0; i < f->columns.len; i++) {
		const struct metric_use *use = &f->columns.at[i].use;
		struct summed_column column = { f->columns.at[i].index, use->quantity.scale };

		for (size_t k = 0; k < use->term_count; k++) {
			const struct formula_term *term = &terms[use->terms[k]];

			if (use->cumulative || term->flags & TERM_RISES)
				return false;
			has[term->input] = true;
			column.is_weighted |= input_is_level(term->input);
			if (term->input <= IN_OTHER_TIME && !times++)
				m->sums.weight = i;
		}
		m->has_levels |= column.is_weighted;
		vec_push(&m->sums.columns, column);
	}
	has[IN_TIME] = times;
	return (!m->has_levels || times == 1) && inputs_merge(has);
}

/* Regions run one after another, so their rows can be summed, unless other labels divide them. */
static size_t needless_region(const struct table_feed *f)
{
	const struct column_block *block = f->block;
	size_t found = SIZE_MAX;

	if (column_block_roles(block) & ~(LABEL_REGION | LABEL_LANE))
		return SIZE_MAX;
	for (size_t i = 0; i < block->columns.labels.len; i++) {
		const struct block_name *name = &block->names[block->columns.labels.at[i].name];

		if (name->as_label != LABEL_REGION)
			continue;
		if (found != SIZE_MAX ||
		    (f->grouping && slice_eq(name->metric.name, f->grouping->name)))
			return SIZE_MAX;
		found = i;
	}
	return found;
}

bool merged_rows_plan(struct merged_rows *m, const struct table_feed *f)
{
	const struct column_block *block = f->block;

	/* A merged row keeps no number but its sums. */
	vec_each(setting, &f->settings)
		if (!block->names[block->columns.metrics.at[*setting].forms.name].as_column)
			return false;
	buf_set(&m->source, slice_of(values_source(f->values)));
	m->region = needless_region(f);
	m->keeps_regions = m->region == SIZE_MAX || f->derivation->placer.detail == DERIVED_GROUPS;
	return !value_columns_have_times(&block->columns) && plan_columns(m, f);
}

bool merged_rows_suit(const struct merged_rows *m, const struct table_feed *f)
{
	vec_each(column, &f->columns)
		for (size_t k = 0; k < column->use.term_count; k++)
			if (derived_missing_needs_each(f->derivation->histories,
						       column->use.terms[k]))
				return false;
	return !m->has_levels || used_numbers(f, m->sums.weight)->digits.least > 0;
}

static void add_first(struct merged_rows *m, const struct table_feed *f, size_t row)
{
	const struct value_columns *c = &f->block->columns;
	struct merged_row first = { row_hash(&f->groups, row), m->records.len, m->keeps_regions };

	if (m->region != SIZE_MAX && m->keeps_regions)
		first.whole -= row_label_hash(c, &c->labels.at[m->region], row);
	vec_push(&m->rows, first);
	put_value_sample(&m->records, values_take_row(f->values, row));
	for (size_t i = 0; i < f->columns.len; i++) {
		struct slice form = packed_text(c, &used_numbers(f, i)->forms, row);

		if (form_is_missing(form))
			put_text(&m->records, form_reason(form));
	}
}

int merged_rows_add(struct merged_rows *m, struct table_feed *f, struct error *err)
{
	table_feed_group(f, m->keeps_regions ? SIZE_MAX : m->region);
	for (size_t i = 0; i < f->columns.len; i++)
		row_groups_by_sign(&f->groups, &f->block->columns, used_numbers(f, i));
	vec_reserve(&m->ids, f->rows.len);
	row_groups_find_rows(&f->groups, f->rows.at, f->rows.len, m->ids.at);
	for (size_t i = 0; i < f->rows.len; i++)
		if (m->ids.at[i] == m->rows.len)
			add_first(m, f, f->rows.at[i]);
	column_sums_add(&m->sums, &f->block->columns, f->block->bytes,
			(struct grouped_rows){ f->rows.at, m->ids.at, f->rows.len, m->rows.len });

	size_t bytes = m->records.len + m->rows.len * f->columns.len * sizeof(double);

	return m->rows.len > MOST_MERGED_ROWS || bytes > MOST_MERGED_BYTES
		       ? merged_rows_flush(m, f, err)
		       : 0;
}

/* Adds a row for the sum over all regions of each host and lane. */
static void sum_regions(struct merged_rows *m, struct table_feed *f)
{
	size_t width = f->columns.len;

	for (size_t id = 0, count = m->rows.len; id < count; id++) {
		struct merged_row row = m->rows.at[id];
		size_t whole = row_groups_find(&f->groups, row.whole);

		if (whole == m->rows.len) {
			vec_push(&m->rows, (struct merged_row){ row.whole, row.record });
			column_sums_resize(&m->sums, m->rows.len);
		}
		for (size_t i = 0; i < width; i++)
			m->sums.sums.at[whole * width + i] += m->sums.sums.at[id * width + i];
	}
}

static void drop_region(struct value *value, sample_labels *labels)
{
	size_t kept = 0;

	vec_each(label, labels)
		if (label->role != LABEL_REGION)
			labels->at[kept++] = *label;
	value->label_count -= labels->len - kept;
}

static int feed_row(struct merged_rows *m, struct table_feed *f, size_t id, sample_labels *labels,
		    struct error *err)
{
	struct wire record = { slice_from(buf_slice(&m->records), m->rows.at[id].record) };
	struct value value = get_value_sample(&record, labels);

	value.source = buf_string(&m->source);
	/* The row of all regions counts for the whole, so that of one counts as a nested region. */
	value.nested = m->region != SIZE_MAX && m->rows.at[id].has_region;
	if (!m->rows.at[id].has_region)
		drop_region(&value, labels);

	int is_wanted = table_feed_start_sample(f, &value, err);

	for (size_t i = 0; is_wanted > 0 && i < f->columns.len; i++) {
		const double *sums = m->sums.sums.at + id * f->columns.len;
		struct real_cell cell = { sums[i], 1 };

		if (m->sums.columns.at[i].is_weighted)
			cell.real /= sums[m->sums.weight];
		if (isnan(sums[i]))
			cell.reason = get_text(&record);
		derivation_add_cell(f->derivation, &f->columns.at[i].use, &cell);
	}
	return is_wanted;
}

int merged_rows_flush(struct merged_rows *m, struct table_feed *f, struct error *err)
{
	AUTO_FREE sample_labels labels = { 0 };

	if (!m->rows.len)
		return 0;
	column_sums_finish(&m->sums);
	if (m->region != SIZE_MAX && m->keeps_regions)
		sum_regions(m, f);
	for (size_t id = 0; id < m->rows.len; id++)
		TRY(feed_row(m, f, id, &labels, err));
	m->rows.len = m->records.len = 0;
	column_sums_resize(&m->sums, 0);
	row_groups_clear(&f->groups);
	return 0;
}
