#include "metrics/merged_rows.h"

#include <math.h>

#include "metrics/derived_inputs.h"
#include "metrics/repeats.h"

enum { MOST_COLUMNS = 64, MOST_MERGED_ROWS = 1 << 16, STATE_BITS = 2, STATES_IN_WORD = 16 };
enum cell_state { CELL_POSITIVE, CELL_ZERO, CELL_NEGATIVE, CELL_ABSENT };
/* A merged row's key is words: the states of its cells, and the numbers of its texts. */
enum {
	STATE_WORDS = MOST_COLUMNS / STATES_IN_WORD,
	HOST_WORD = STATE_WORDS,
	JOB_WORD,
	LABEL_WORDS
};

/* A column that some formula needs. */
struct merged_column {
	size_t index;  /* among the block's metrics */
	uint32_t name; /* in `texts`, as put_metric() writes it */
	uint32_t reason;
	bool is_level;
	bool may_be_clock;    /* until it falls, which derived_missing.c must see for itself */
	VEC(double) sums;     /* for each merged row */
	struct metric metric; /* while the rows are visited */
};

struct row_merger {
	const struct run *run;
	struct merge_needs needs;
	value_visitor *visit;
	void *context;
	struct values *values;
	struct repeat_finder repeats;

	/* How to merge the blocks that have this source, these names and these columns. */
	struct buf shape, next_shape, source;
	bool can_merge;
	VEC(struct merged_column) columns;
	size_t time_column; /* among those; it weighs the levels */
	bool has_levels;
	VEC(struct sample_label) labels; /* their names lie in `label_names` */
	struct interner label_names;
	size_t region; /* the label that the whole can do without, or SIZE_MAX */
	VEC(struct sample_label) shown;

	struct interner texts, keys;
	VEC(struct sample) firsts;

	/* For the block in hand. */
	VEC(uint32_t) words, ids, numbers;
	VEC(struct slice) row_keys;
	VEC(double) reals, weights;
};

static void clear_columns(struct row_merger *m)
{
	vec_each(column, &m->columns)
		vec_release(&column->sums);
	m->columns.len = 0;
}

static void merger_release(struct row_merger *m)
{
	clear_columns(m);
	values_close(m->values);
	repeat_finder_release(&m->repeats);
	buf_release(&m->shape);
	buf_release(&m->next_shape);
	buf_release(&m->source);
	vec_release(&m->columns);
	vec_release(&m->labels);
	vec_release(&m->shown);
	intern_release(&m->label_names);
	intern_release(&m->texts);
	intern_release(&m->keys);
	vec_release(&m->firsts);
	vec_release(&m->words);
	vec_release(&m->ids);
	vec_release(&m->numbers);
	vec_release(&m->row_keys);
	vec_release(&m->reals);
	vec_release(&m->weights);
}

/* With at least the digits of a double. */
static struct number number_of(double real)
{
	int32_t exponent = 0;

	for (; real >= 1e30; exponent += 12)
		real /= 1e12;
	for (; real > 0 && real < 1e12 && real != floor(real); exponent -= 6)
		real *= 1e6;
	return (struct number){ real < 9e18 ? (int64_t)real : (__int128)real, exponent };
}

static uint32_t *words_of_key(struct row_merger *m, uint32_t id)
{
	struct slice key = intern_text(&m->keys, id);

	vec_reserve(&m->words, key.len / sizeof(uint32_t));
	return memcpy(m->words.at, key.ptr, key.len);
}

static int visit_row(struct row_merger *m, uint32_t id, struct error *err)
{
	const uint32_t *words = words_of_key(m, id);
	struct value value = {
		.share = 1,
		.starts_sample = true,
		.source = buf_string(&m->source),
		.sample = m->firsts.at[id],
	};

	value.sample.host = intern_text(&m->texts, words[HOST_WORD]);
	value.sample.job = intern_text(&m->texts, words[JOB_WORD]);
	m->shown.len = 0;
	for (size_t i = 0; i < m->labels.len; i++) {
		if (words[LABEL_WORDS + i] == INTERN_NONE)
			continue;
		vec_push(&m->shown, m->labels.at[i]);
		vec_last(&m->shown)->text = intern_text(&m->texts, words[LABEL_WORDS + i]);
		value.nested |= i == m->region;
	}
	value.labels = m->shown.at;
	value.label_count = m->shown.len;
	for (size_t i = 0; i < m->columns.len; i++, value.starts_sample = false) {
		const struct merged_column *column = &m->columns.at[i];
		unsigned state = words[i / STATES_IN_WORD] >> i % STATES_IN_WORD * STATE_BITS & 3;

		value.metric = column->metric;
		value.missing = state == CELL_ABSENT;
		value.reason = value.missing ? intern_text(&m->texts, column->reason) : S("");

		double weight = column->is_level ? m->columns.at[m->time_column].sums.at[id] : 1;

		value.number = state == CELL_POSITIVE
				       ? number_of(column->sums.at[id] / weight)
				       : (struct number){ state == CELL_NEGATIVE ? -1 : 0 };
		TRY(m->visit(&value, m->context, err));
	}
	return 0;
}

static void add_row(struct row_merger *m, struct sample first)
{
	vec_push(&m->firsts, first);
	vec_each(column, &m->columns)
		vec_push(&column->sums, 0);
}

/* Adds a row for the sum over all regions of each host and lane. */
static void sum_regions(struct row_merger *m)
{
	for (uint32_t id = 0, rows = (uint32_t)m->firsts.len; id < rows; id++) {
		uint32_t *words = words_of_key(m, id);

		words[LABEL_WORDS + m->region] = INTERN_NONE;

		uint32_t whole = intern(&m->keys, (struct slice){ (const char *)words,
								  intern_text(&m->keys, id).len });

		if (whole == m->firsts.len) {
			add_row(m, m->firsts.at[id]);
			vec_last(&m->firsts)->number++; /* which makes it another sample */
		}
		vec_each(column, &m->columns)
			column->sums.at[whole] += column->sums.at[id];
	}
}

static int flush(struct row_merger *m, struct error *err)
{
	if (!m->firsts.len)
		return 0;
	if (m->region != SIZE_MAX && m->needs.regions)
		sum_regions(m);
	vec_each(column, &m->columns)
		column->metric = get_metric(&(struct wire){ intern_text(&m->texts, column->name) });
	for (uint32_t id = 0; id < m->firsts.len; id++)
		TRY(visit_row(m, id, err));
	intern_clear(&m->keys);
	m->firsts.len = 0;
	vec_each(column, &m->columns)
		column->sums.len = 0;
	return 0;
}

static bool input_is_level(enum formula_input input)
{
	for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++)
		if (f->a == input && (f->method == BY_INTEGRAL || f->method == BY_LEVEL ||
				      f->method == BY_MEAN || f->method == BY_SHORTFALL))
			return true;
	return false;
}

/* Whether the sum of two inputs' rows stands for those rows. */
static bool inputs_merge(const bool has[INPUT_COUNT])
{
	for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++)
		if (f->method == BY_WEIGHTED && has[f->a])
			return false;
	for (size_t i = 0; i < COMPUTED_COUNT; i++)
		if (has[computed_inputs[i].a] && has[computed_inputs[i].b])
			return false;
	return !has[IN_GPU_ENERGY];
}

/* False if the rows cannot be merged. */
static bool plan_columns(struct row_merger *m, const struct column_block *block)
{
	bool has[INPUT_COUNT] = { 0 };
	AUTO_QUANTITY q = { 0 };
	AUTO_BUF stored = { 0 };
	size_t times = 0;

	for (size_t i = 0; i < block->columns.metrics.len; i++) {
		const struct block_name *name =
			&block->names[block->columns.metrics.at[i].forms.name];
		struct merged_column column = { i, .reason = INTERN_NONE };
		bool is_term = false;

		if (name->as_column || name->metric.flags ||
		    slice_eq(name->metric.name, m->needs.name))
			return false;
		catalogue_identify(name->metric, &q);
		for (const struct formula_term *term = terms; term < terms + TERM_COUNT; term++) {
			if (!term_matches(term, &q))
				continue;
			is_term = has[term->input] = true;
			column.is_level |= input_is_level(term->input);
			column.may_be_clock |= !strcmp(term->name, "time");
			if (term->input <= IN_OTHER_TIME && !times++)
				m->time_column = m->columns.len;
		}
		stored.len = 0;
		put_metric(&stored, name->metric);
		column.name = intern(&m->texts, buf_slice(&stored));
		m->has_levels |= column.is_level;
		if (is_term)
			vec_push(&m->columns, column);
	}
	has[IN_TIME] = times;
	return m->columns.len <= MOST_COLUMNS && (!m->has_levels || times == 1) &&
	       inputs_merge(has);
}

static bool plan_labels(struct row_merger *m, const struct column_block *block)
{
	unsigned roles = 0;

	vec_each(label, &block->columns.labels) {
		const struct block_name *name = &block->names[label->name];

		roles |= name->as_label & LABEL_OF_FILE ? 0 : name->as_label;
		if (intern(&m->label_names, name->metric.name) != m->labels.len)
			return false;
		vec_push(&m->labels, (struct sample_label){ .role = name->as_label });
	}
	m->region = SIZE_MAX;
	for (uint32_t i = 0, regions = 0; i < m->labels.len; i++) {
		struct sample_label *label = &m->labels.at[i];

		label->name = intern_text(&m->label_names, i);
		if (label->role == LABEL_REGION)
			m->region = regions++ || roles & ~(LABEL_REGION | LABEL_LANE) ||
						    slice_eq(label->name, m->needs.name)
					    ? SIZE_MAX
					    : i;
	}
	return !(roles & (LABEL_BLOCK | LABEL_INTERVAL | LABEL_LAUNCH | LABEL_NOTE)) &&
	       !(m->repeats.rows_repeat && roles & LABEL_CASE &&
		 !(roles & (LABEL_REGION | LABEL_REPEAT)));
}

static int follow_shape(struct row_merger *m, const struct column_block *block, struct error *err)
{
	const char *source = values_source(m->values);

	buf_set(&m->next_shape, block->listed);
	put_text(&m->next_shape, slice_of(source));
	put_uint(&m->next_shape, block->columns.labels.len);
	vec_each(label, &block->columns.labels)
		put_uint(&m->next_shape, label->name);
	vec_each(metric, &block->columns.metrics)
		put_uint(&m->next_shape, metric->forms.name);
	if (slice_eq(buf_slice(&m->shape), buf_slice(&m->next_shape)) &&
	    m->firsts.len < MOST_MERGED_ROWS)
		return 0;
	TRY(flush(m, err));
	buf_set(&m->shape, buf_slice(&m->next_shape));
	buf_set(&m->source, slice_of(source));
	intern_clear(&m->texts);
	intern_clear(&m->label_names);
	clear_columns(m);
	m->labels.len = 0;
	m->has_levels = false;
	m->can_merge = plan_columns(m, block) && plan_labels(m, block);
	return 0;
}

/* A missing value is NaN. */
static void read_reals(const struct value_columns *c, const struct packed_numbers *metric,
		       double *out)
{
	const struct packed_integers digits = metric->digits;
	struct slice held = { 0 };
	double unit = 0;

	for (size_t row = 0; row < c->rows; row++)
		out[row] = (double)packed_at(&digits, row);
	for (size_t row = 0; row < c->rows; row++) {
		struct slice form = row && !metric->forms.ids.width
					    ? held
					    : packed_text(c, &metric->forms, row);

		if (form.ptr != held.ptr)
			unit = form_is_missing(form)
				       ? NAN
				       : number_real((struct number){ 1, form_exponent(form) });
		if (!metric->forms.ids.width && unit == 1)
			return;
		held = form;
		out[row] *= unit;
	}
}

static size_t key_words(const struct row_merger *m)
{
	return LABEL_WORDS + m->labels.len;
}

/* Notes in the rows' keys which of a column's cells are not positive. */
static void key_states(struct row_merger *m, const struct value_columns *c, size_t index)
{
	struct merged_column *column = &m->columns.at[index];
	const struct packed_numbers *metric = &c->metrics.at[column->index];

	if (metric->digits.least > 0) /* a missing value has the digits 0 */
		return;
	read_reals(c, metric, m->reals.at);
	for (size_t row = 0; row < c->rows; row++) {
		double real = m->reals.at[row];
		uint32_t state = isnan(real) ? CELL_ABSENT
				 : real < 0  ? CELL_NEGATIVE
				 : real > 0  ? CELL_POSITIVE
					     : CELL_ZERO;

		if (state == CELL_ABSENT && column->reason == INTERN_NONE)
			column->reason =
				intern(&m->texts, form_reason(packed_text(c, &metric->forms, row)));
		m->words.at[row * key_words(m) + index / STATES_IN_WORD] |=
			state << index % STATES_IN_WORD * STATE_BITS;
	}
}

static void key_texts(struct row_merger *m, const struct value_columns *c,
		      const struct packed_texts *column, size_t word)
{
	size_t count = (size_t)1 << column->ids.width;

	m->numbers.len = 0;
	vec_reserve(&m->numbers, count);
	intern_many(&m->texts, c->texts.at + column->first, count, m->numbers.at);
	for (size_t row = 0; row < c->rows; row++)
		m->words.at[row * key_words(m) + word] =
			m->numbers.at[packed_at(&column->ids, row)];
}

/* Gives each row the number of its merged row, or INTERN_NONE if it is not the run's. */
static void find_rows(struct row_merger *m, const struct column_block *block)
{
	const struct value_columns *c = &block->columns;
	size_t bytes = key_words(m) * sizeof(uint32_t);

	m->words.len = m->ids.len = m->row_keys.len = 0;
	vec_reserve(&m->words, c->rows * key_words(m));
	vec_reserve(&m->ids, c->rows);
	memset(m->words.at, 0, c->rows * bytes);
	for (size_t i = 0; i < m->columns.len; i++)
		key_states(m, c, i);
	key_texts(m, c, &c->hosts, HOST_WORD);
	key_texts(m, c, &c->jobs, JOB_WORD);
	for (size_t i = 0; i < c->labels.len; i++)
		key_texts(m, c, &c->labels.at[i], LABEL_WORDS + i);
	for (size_t row = 0; m->region != SIZE_MAX && !m->needs.regions && row < c->rows; row++)
		m->words.at[row * key_words(m) + LABEL_WORDS + m->region] = INTERN_NONE;
	for (size_t row = 0; row < c->rows; row++)
		vec_push(&m->row_keys,
			 (struct slice){ (const char *)m->words.at + row * bytes, bytes });
	if (block->is_whole)
		intern_many(&m->keys, m->row_keys.at, c->rows, m->ids.at);
	for (size_t row = 0; row < c->rows; row++) {
		if (!block->is_whole)
			m->ids.at[row] = values_take_row(m->values, row)
						 ? intern(&m->keys, m->row_keys.at[row])
						 : INTERN_NONE;
		if (m->ids.at[row] != m->firsts.len)
			continue;
		add_row(m, values_take_row(m->values, row)->sample);
	}
}

static void add_column(struct row_merger *m, const struct value_columns *c, size_t index)
{
	const uint32_t *ids = m->ids.at;
	double *reals = m->reals.at;
	double *sums = m->columns.at[index].sums.at;

	read_reals(c, &c->metrics.at[m->columns.at[index].index], reals);
	for (size_t row = 0; m->columns.at[index].is_level && row < c->rows; row++)
		reals[row] *= m->weights.at[row];
	for (size_t row = 0, rows = c->rows; row < rows; row++)
		if (ids[row] != INTERN_NONE)
			sums[ids[row]] += reals[row];
}

/* False if this block must be read row by row after all. */
static bool suits(struct row_merger *m, const struct value_columns *c)
{
	bool is_sure = m->can_merge && !c->times.width && c->times.least == TIME_NONE;

	vec_reserve(&m->reals, c->rows);
	vec_reserve(&m->weights, c->rows);
	for (size_t i = 0; is_sure && i < m->columns.len; i++) {
		struct merged_column *column = &m->columns.at[i];

		if (!column->may_be_clock)
			continue;
		is_sure = false;
		read_reals(c, &c->metrics.at[column->index], m->reals.at);
		for (size_t row = 1; row < c->rows && !m->run->choice; row++)
			column->may_be_clock &= !(m->reals.at[row] < m->reals.at[row - 1]);
	}
	if (!is_sure || !m->has_levels)
		return is_sure;

	const struct packed_numbers *times = &c->metrics.at[m->columns.at[m->time_column].index];

	read_reals(c, times, m->weights.at);
	return times->digits.least > 0;
}

/* 1 if the next values were a block, which is merged now. */
static int merge_block(struct row_merger *m, struct error *err)
{
	const struct column_block *block;
	int found = values_peek_block(m->values, &block, err);

	if (found <= 0)
		return found;
	TRY(follow_shape(m, block, err));
	if (!suits(m, &block->columns))
		return 0;
	find_rows(m, block);
	for (size_t i = 0; i < m->columns.len; i++)
		add_column(m, &block->columns, i);
	values_skip_block(m->values);
	return 1;
}

int merged_values_each(const struct snapshot *snapshot, const struct run *run,
		       struct merge_needs needs, value_visitor *visit, void *context,
		       struct error *err)
{
	AUTO(merger_release)
	struct row_merger m = { run, needs, visit, context, values_open(snapshot, run) };
	const struct value *value;
	bool starts_sample = false;
	int found;

	repeat_finder_enter(&m.repeats, run);
	while ((found = merge_block(&m, err)) >= 0) {
		if (found)
			continue;
		TRY(flush(&m, err));
		found = values_next(m.values, &value, err);
		if (found <= 0)
			break;
		starts_sample |= value->starts_sample;
		if (!run_counts(run, value->metric))
			continue;

		struct value first;

		if (starts_sample && !value->starts_sample) {
			first = *value;
			first.starts_sample = true;
			value = &first;
		}
		starts_sample = false;
		TRY(visit(value, context, err));
	}
	return found;
}
