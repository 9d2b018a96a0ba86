/*
 * The pieces of a sample may lie anywhere, so they go through the sorter, keyed by its number.
 * A piece: as one text, time, host, job and labels, each an index and a text; then values.
 */
#include "metrics/samples.h"

#include "base/cancel.h"
#include "base/sorter.h"
#include "metrics/values.h"

enum { NUMBER_BYTES = 8, CHECK_EVERY = 256, MOST_SERIES_BYTES = 16 << 20 };

struct samples {
	const struct run *run;
	struct sorter *pieces;
	struct sample_columns columns;
	struct sample_row row;
	uint64_t rows;
	uint64_t *last_row; /* for each metric, the last row that had it */
	bool *cumulative;   /* for each metric, whether to take its increases */
	bool ended;
	uint64_t number;          /* of the piece in hand */
	struct wire head, values; /* its two parts */
	struct interner series;
	VEC(struct number) readings; /* the last of each series */
};

void samples_close(struct samples *s)
{
	for (uint32_t i = 0; s->row.labels && i < intern_count(&s->columns.labels); i++)
		buf_release(&s->row.labels[i].text);
	free(s->row.labels);
	buf_release(&s->row.host.text);
	buf_release(&s->row.job.text);
	vec_release(&s->row.values);
	intern_release(&s->columns.labels);
	intern_release(&s->series);
	vec_release(&s->readings);
	sorter_free(s->pieces);
	free(s->last_row);
	free(s->cumulative);
	free(s);
}

const struct sample_columns *samples_columns(const struct samples *s)
{
	return &s->columns;
}

static void put_head(struct samples *s, const struct value *value, struct buf *out)
{
	s->columns.time |= value->sample.time != TIME_NONE;
	s->columns.host |= value->sample.host.len > 0;
	s->columns.job |= value->sample.job.len > 0;
	put_int(out, value->sample.time);
	put_text(out, value->sample.host);
	put_text(out, value->sample.job);
	for (size_t i = 0; i < value->label_count; i++) {
		put_uint(out, intern(&s->columns.labels, value->labels[i].name));
		put_text(out, value->labels[i].text);
	}
}

/* The piece that is being put together. */
struct piece_maker {
	struct samples *samples;
	struct buf key, piece, text;
	VEC(uint32_t) metrics; /* for each column of a block */
};

static void maker_release(struct piece_maker *m)
{
	buf_release(&m->key);
	buf_release(&m->piece);
	buf_release(&m->text);
	vec_release(&m->metrics);
}

static int end_piece(struct piece_maker *m, struct error *err)
{
	if (m->piece.len)
		TRY(sorter_add(m->samples->pieces, buf_slice(&m->key), buf_slice(&m->piece), err));
	m->key.len = m->piece.len = 0;
	return 0;
}

/* Its index in the run, or INTERN_NONE if it is not wanted. */
static uint32_t find_metric(struct piece_maker *m, struct metric metric)
{
	const struct run *run = m->samples->run;

	m->text.len = 0;
	put_metric(&m->text, metric);
	return run_counts(run, metric) ? intern_find(&run->metrics, buf_slice(&m->text))
				       : INTERN_NONE;
}

static inline void put_value(struct piece_maker *m, uint32_t metric, const struct value *value)
{
	if (metric == INTERN_NONE)
		return;
	if (!m->piece.len) {
		put_fixed(&m->key, value->sample.number, NUMBER_BYTES);
		m->text.len = 0;
		put_head(m->samples, value, &m->text);
		put_text(&m->piece, buf_slice(&m->text));
	}
	put_uint(&m->piece, (uint64_t)metric * 2 + value->missing);
	if (!value->missing)
		put_number(&m->piece, value->number);
}

static int add_value(const struct value *value, void *maker, struct error *err)
{
	if (value->starts_sample)
		TRY(end_piece(maker, err));
	put_value(maker, find_metric(maker, value->metric), value);
	return 0;
}

static int add_block(struct values *values, const struct column_block *block, void *maker,
		     struct error *err)
{
	struct piece_maker *m = maker;

	m->metrics.len = 0;
	vec_each(column, &block->columns.metrics)
		vec_push(&m->metrics, find_metric(m, block->names[column->forms.name].metric));
	for (size_t row = 0; row < block->columns.rows; row++) {
		if (!values_take_row(values, row))
			continue;
		TRY(end_piece(m, err));
		for (size_t i = 0; i < m->metrics.len; i++)
			put_value(m, m->metrics.at[i], values_take_cell(values, i));
	}
	return 1;
}

static int next_piece(struct samples *s, struct error *err)
{
	struct wire key = { 0 };
	int found = sorter_next(s->pieces, &key.in, &s->values.in, err);

	s->ended = found <= 0;
	if (found > 0) {
		s->number = get_fixed(&key, NUMBER_BYTES);
		s->head.in = get_text(&s->values);
	}
	return found;
}

int samples_open(const struct snapshot *snapshot, const struct run *run,
		 enum sample_reading reading, struct samples **out, struct error *err)
{
	AUTO(samples_close_p) struct samples *s = NEW(struct samples);
	AUTO(maker_release) struct piece_maker maker = { s };

	s->run = run;
	s->pieces = sorter_new(SORTER_MEMORY);
	s->last_row = xcalloc(run->stats.len + 1, sizeof(uint64_t));
	s->cumulative = xcalloc(run->stats.len + 1, sizeof(bool));
	for (size_t i = 0; reading == SAMPLES_INCREASES && i < run->stats.len; i++)
		s->cumulative[i] = run_metric(run, i).flags & METRIC_CUMULATIVE;
	TRY(values_each(snapshot, run, add_block, add_value, &maker, err));
	TRY(end_piece(&maker, err));
	s->row.labels = xcalloc(intern_count(&s->columns.labels) + 1, sizeof(struct sole));
	TRY(next_piece(s, err));
	*out = TAKE(s);
	return 0;
}

static void merge_head(struct sample_row *row, struct wire head)
{
	int64_t time = get_int(&head);

	row->time = row->time == TIME_NONE ? time : row->time;
	sole_add(&row->host, get_text(&head));
	sole_add(&row->job, get_text(&head));
	while (head.in.len) {
		struct sole *label = &row->labels[get_uint(&head)];

		sole_add(label, get_text(&head));
	}
}

/* A series is a metric on one host with one set of labels, apart from those that tell when. */
static void put_series(const struct samples *s, uint32_t metric, struct buf *out)
{
	struct wire head = s->head;

	get_int(&head);
	put_uint(out, metric);
	put_text(out, get_text(&head));
	get_text(&head);
	while (head.in.len) {
		uint32_t label = (uint32_t)get_uint(&head);
		struct slice name = intern_text(&s->columns.labels, label);
		struct slice text = get_text(&head);

		if (!slice_eq(name, S("block")) && !slice_eq(name, S("interval"))) {
			put_uint(out, label);
			put_text(out, text);
		}
	}
}

static int take_increase(struct samples *s, struct sample_value *value, struct error *err)
{
	AUTO_BUF key = { 0 };

	put_series(s, value->metric, &key);

	uint32_t series = intern(&s->series, buf_slice(&key));

	if (series == s->readings.len) {
		vec_push(&s->readings, value->number);
		value->missing = true;
		if (s->series.text.len + series * sizeof(struct number) > MOST_SERIES_BYTES)
			return error_set(err, EFBIG, "%s has too many cumulative series to follow",
					 s->run->name);
		return 0;
	}
	struct number before = s->readings.at[series];

	s->readings.at[series] = value->number;
	before.digits = -before.digits;
	value->number = number_add(value->number, before);
	value->missing = value->number.digits < 0;
	return 0;
}

/* 1 if the row took all that was left of the piece. */
static int merge_values(struct samples *s, struct error *err)
{
	for (bool first = true; s->values.in.len; first = false) {
		struct wire rest = s->values;
		uint64_t tag = get_uint(&rest);
		struct sample_value value = { (uint32_t)(tag / 2), tag % 2 };

		if (s->last_row[value.metric] == s->rows)
			return 0;
		s->last_row[value.metric] = s->rows;
		if (first)
			merge_head(&s->row, s->head);
		if (!value.missing)
			value.number = get_number(&rest);
		if (!value.missing && s->cumulative[value.metric])
			TRY(take_increase(s, &value, err));
		vec_push(&s->row.values, value);
		s->values = rest;
	}
	return 1;
}

static void sole_clear(struct sole *sole)
{
	sole->text.len = 0;
	sole->several = false;
}

int samples_next(struct samples *s, const struct sample_row **out, struct error *err)
{
	if (s->ended)
		return 0;
	if (++s->rows % CHECK_EVERY == 0)
		TRY(cancel_check(err));
	*out = &s->row;
	s->row.time = TIME_NONE;
	s->row.values.len = 0;
	sole_clear(&s->row.host);
	sole_clear(&s->row.job);
	for (uint32_t i = 0; i < intern_count(&s->columns.labels); i++)
		sole_clear(&s->row.labels[i]);
	for (uint64_t number = s->number; !s->ended && s->number == number;) {
		int whole = merge_values(s, err);

		TRY(whole);
		if (!whole)
			break;
		TRY(next_piece(s, err));
	}
	return 1;
}
