/*
 * Rows of a long table that have no time stamp and agree in their labels give the same figures as
 * one row of their sums: see derived_table.h. Rows are kept apart where a value is zero, negative
 * or missing in one and not in the other, as formulas pass over those. A level such as power is
 * averaged over the rows' run times.
 */
#include "metrics/derived_table.h"

enum {
	MOST_MERGED_ROWS = 1 << 16,
	MOST_MERGED_BYTES = 24 << 20,
	ROWS_AT_ONCE = 64,
	CACHE_LINE = 64
};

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
	vec_release(&m->sums);
	vec_release(&m->ids);
	vec_release(&m->units);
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
	for (size_t i = 0; i < f->columns.len; i++) {
		const struct metric_use *use = &f->columns.at[i].use;

		m->is_level[i] = false;
		for (size_t k = 0; k < use->term_count; k++) {
			const struct formula_term *term = &terms[use->terms[k]];

			if (use->cumulative || term->flags & TERM_RISES)
				return false;
			has[term->input] = true;
			m->is_level[i] |= input_is_level(term->input);
			if (term->input <= IN_OTHER_TIME && !times++)
				m->time_column = i;
		}
		m->has_levels |= m->is_level[i];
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
	return !m->has_levels || used_numbers(f, m->time_column)->digits.least > 0;
}

static void add_row(struct merged_rows *m, const struct table_feed *f, struct merged_row row)
{
	vec_push(&m->rows, row);
	vec_reserve(&m->sums, f->columns.len);
	memset(m->sums.at + m->sums.len, 0, f->columns.len * sizeof(double));
	m->sums.len += f->columns.len;
}

static void add_first(struct merged_rows *m, const struct table_feed *f, size_t row)
{
	const struct value_columns *c = &f->block->columns;
	struct merged_row first = { row_hash(&f->groups, row), m->records.len, m->keeps_regions };

	if (m->region != SIZE_MAX && m->keeps_regions)
		first.whole -= row_label_hash(c, &c->labels.at[m->region], row);
	add_row(m, f, first);
	put_value_sample(&m->records, values_take_row(f->values, row));
	for (size_t i = 0; i < f->columns.len; i++) {
		struct slice form = packed_text(c, &used_numbers(f, i)->forms, row);

		if (form_is_missing(form))
			put_text(&m->records, form_reason(form));
	}
}

/* Gives what to multiply the digits by, for each form of each used column in turn. */
static void find_units(struct merged_rows *m, const struct table_feed *f)
{
	m->units.len = 0;
	for (size_t i = 0; i < f->columns.len; i++) {
		const struct packed_texts *forms = &used_numbers(f, i)->forms;

		for (size_t k = 0; k < (size_t)1 << forms->ids.width; k++) {
			struct slice form = f->block->columns.texts.at[forms->first + k];

			vec_push(
				&m->units,
				form_is_missing(form)
					? NAN
					: quantity_real(&f->columns.at[i].use.quantity,
							(struct number){ 1, form_exponent(form) }));
		}
	}
}

static inline double real_at(const struct packed_numbers *numbers, const double *units, size_t row)
{
	return (double)packed_at(&numbers->digits, row) *
	       units[packed_at(&numbers->forms.ids, row)];
}

static const double *units_of(const struct merged_rows *m, const struct table_feed *f,
			      size_t column)
{
	const double *units = m->units.at;

	for (size_t i = 0; i < column; i++)
		units += (size_t)1 << used_numbers(f, i)->forms.ids.width;
	return units;
}

/* Adds so few rows that their sums stay in the processor's cache from one column to the next. */
static void add_some_rows(struct merged_rows *m, const struct table_feed *f, size_t first,
			  size_t count)
{
	const uint32_t *rows = f->rows.at + first;
	const double *units = m->units.at;
	const double *time_units = m->has_levels ? units_of(m, f, m->time_column) : NULL;
	double *sums[ROWS_AT_ONCE];
	double weights[ROWS_AT_ONCE];

	for (size_t i = 0; i < count; i++) {
		sums[i] = m->sums.at + m->ids.at[first + i] * f->columns.len;
		for (size_t at = 0; at < f->columns.len; at += CACHE_LINE / sizeof(double))
			__builtin_prefetch(sums[i] + at);
		weights[i] = time_units
				     ? real_at(used_numbers(f, m->time_column), time_units, rows[i])
				     : 1;
	}
	for (size_t column = 0; column < f->columns.len; column++) {
		const struct packed_numbers numbers = *used_numbers(f, column);
		const double unit = *units;

		if (m->is_level[column] || numbers.forms.ids.width)
			for (size_t i = 0; i < count; i++)
				sums[i][column] += real_at(&numbers, units, rows[i]) *
						   (m->is_level[column] ? weights[i] : 1);
		else
			for (size_t i = 0; i < count; i++)
				sums[i][column] +=
					(double)packed_at(&numbers.digits, rows[i]) * unit;
		units += (size_t)1 << numbers.forms.ids.width;
	}
}

int merged_rows_add(struct merged_rows *m, struct table_feed *f, struct error *err)
{
	table_feed_group(f, m->keeps_regions ? SIZE_MAX : m->region);
	for (size_t i = 0; i < f->columns.len; i++)
		row_groups_by_sign(&f->groups, &f->block->columns, used_numbers(f, i));
	vec_reserve(&m->ids, f->rows.len);
	for (size_t i = 0; i < f->rows.len; i++) {
		m->ids.at[i] = row_groups_find(&f->groups, row_hash(&f->groups, f->rows.at[i]));
		if (m->ids.at[i] == m->rows.len)
			add_first(m, f, f->rows.at[i]);
	}
	find_units(m, f);
	for (size_t first = 0; first < f->rows.len; first += ROWS_AT_ONCE)
		add_some_rows(m, f, first, MIN(f->rows.len - first, ROWS_AT_ONCE));
	return m->rows.len > MOST_MERGED_ROWS ||
			       m->records.len + m->sums.len * sizeof(double) > MOST_MERGED_BYTES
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

		if (whole == m->rows.len)
			add_row(m, f, (struct merged_row){ row.whole, row.record });
		for (size_t i = 0; i < width; i++)
			m->sums.at[whole * width + i] += m->sums.at[id * width + i];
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
	const double *sums = m->sums.at + id * f->columns.len;
	struct wire record = { slice_from(buf_slice(&m->records), m->rows.at[id].record) };
	struct value value = get_value_sample(&record, labels);

	value.source = buf_string(&m->source);
	/* The row of all regions counts for the whole, so that of one counts as a nested region. */
	value.nested = m->region != SIZE_MAX && m->rows.at[id].has_region;
	if (!m->rows.at[id].has_region)
		drop_region(&value, labels);

	int is_wanted = table_feed_start_sample(f, &value, err);

	for (size_t i = 0; is_wanted > 0 && i < f->columns.len; i++) {
		struct real_cell cell = { m->is_level[i] ? sums[i] / sums[m->time_column] : sums[i],
					  1 };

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
	if (m->region != SIZE_MAX && m->keeps_regions)
		sum_regions(m, f);
	for (size_t id = 0; id < m->rows.len; id++)
		TRY(feed_row(m, f, id, &labels, err));
	m->rows.len = m->records.len = m->sums.len = 0;
	row_groups_clear(&f->groups);
	return 0;
}
