#include "facts/counter/value_columns.h"

#include "base/intern.h"

#define MARK S("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")

enum { MOST_ROWS = 1 << 16, PADDING = 8, COLUMN_BITS = 16 };
/* Those of lines, places, times, hosts and jobs come before it. */
enum { OF_FIRST_LABEL = 5 };

void value_columns_release(struct value_columns *c)
{
	vec_release(&c->labels);
	vec_release(&c->metrics);
	vec_release(&c->texts);
}

bool samples_are_columns(struct slice samples)
{
	return slice_starts(samples, MARK);
}

static struct packed_integers get_integers(struct wire *w, size_t rows)
{
	int64_t least = get_int(w);
	uint64_t width = get_uint(w);

	w->bad |= width > BITS_AT_ONCE;
	width = w->bad ? 0 : width;
	return (struct packed_integers){ get_bytes(w, (rows * width + 7) / 8).ptr, least,
					 (unsigned)width };
}

static struct packed_texts get_texts(struct value_columns *c, struct wire *w, uint64_t name)
{
	struct packed_texts t = { name, c->texts.len, get_uint(w) };

	w->bad |= !t.count || t.count > c->rows;
	for (size_t i = 0; i < t.count && !w->bad; i++)
		vec_push(&c->texts, get_text(w));
	t.ids = get_integers(w, c->rows);
	w->bad |= t.ids.least || t.ids.width != bit_width(t.count - 1);
	for (size_t i = t.count; !w->bad && i < (size_t)1 << t.ids.width; i++)
		vec_push(&c->texts, S(""));
	return t;
}

bool value_columns_read(struct value_columns *c, struct slice samples)
{
	struct wire w = { slice_from(samples, MARK.len) };

	c->rows = get_uint(&w);

	uint64_t labels = get_uint(&w);
	uint64_t metrics = get_uint(&w);

	w.bad |= c->rows > MOST_ROWS;
	c->labels.len = c->metrics.len = c->texts.len = 0;
	c->lines = get_integers(&w, c->rows);
	c->places = get_integers(&w, c->rows);
	c->times = get_integers(&w, c->rows);
	c->hosts = get_texts(c, &w, 0);
	c->jobs = get_texts(c, &w, 0);
	for (; labels && !w.bad; labels--)
		vec_push(&c->labels, get_texts(c, &w, get_uint(&w)));
	for (; metrics && !w.bad; metrics--) {
		struct packed_texts forms = get_texts(c, &w, get_uint(&w));

		vec_push(&c->metrics, (struct packed_numbers){ forms, get_integers(&w, c->rows) });
	}
	if (w.bad || w.in.len != PADDING)
		c->rows = 0;
	return c->rows;
}

struct sample value_columns_sample(const struct value_columns *c, size_t row)
{
	return (struct sample){ value_columns_number(c, row), value_columns_line(c, row),
				packed_at(&c->times, row), packed_text(c, &c->hosts, row),
				packed_text(c, &c->jobs, row) };
}

struct stats value_columns_stats(const struct value_columns *c, const struct packed_numbers *metric)
{
	const struct packed_integers digits = metric->digits;
	struct stats all = { 0 };

	/* Neighbouring rows with the same form are summed as plain integers. */
	for (size_t row = 0; row < c->rows;) {
		struct slice form = packed_text(c, &metric->forms, row);
		size_t end = metric->forms.ids.width ? row + 1 : c->rows;
		int64_t least = INT64_MAX;
		int64_t most = INT64_MIN;
		__int128 sum = 0;

		while (end < c->rows && packed_text(c, &metric->forms, end).ptr == form.ptr)
			end++;

		uint64_t count = end - row;

		for (; row < end; row++) {
			least = MIN(least, packed_at(&digits, row));
			most = MAX(most, packed_at(&digits, row));
			sum += packed_at(&digits, row);
		}
		if (form_is_missing(form)) {
			all.missing += count;
			continue;
		}

		int32_t exponent = form_exponent(form);

		stats_merge(&all, &(struct stats){ count,
						   0,
						   { sum, exponent },
						   { least, exponent },
						   { most, exponent } });
	}
	return all;
}

static void put_row_values(const struct value_columns *c, size_t row, struct buf *out)
{
	uint64_t next = 0;

	vec_each(metric, &c->metrics) {
		struct slice form = packed_text(c, &metric->forms, row);

		put_uint(out, 1 + 2 * zigzag((int64_t)(metric->forms.name - next)) +
				      form_is_missing(form));
		next = metric->forms.name + 1;
		if (form_is_missing(form))
			put_text(out, form_reason(form));
		else
			put_number(out, (struct number){ packed_at(&metric->digits, row),
							 form_exponent(form) });
	}
	put_uint(out, 0);
}

bool columns_to_samples(struct slice columns, struct buf *out)
{
	AUTO(value_columns_release) struct value_columns c = { 0 };
	uint64_t line = 0;

	if (!value_columns_read(&c, columns))
		return false;
	for (size_t row = 0; row < c.rows; row++) {
		struct sample sample = value_columns_sample(&c, row);

		put_sample(out, &sample, line);
		line = sample.line;
		put_uint(out, c.labels.len);
		vec_each(label, &c.labels) {
			put_uint(out, label->name);
			put_text(out, packed_text(&c, label, row));
		}
		put_row_values(&c, row, out);
	}
	return true;
}

struct column_draft {
	bool has_name;
	uint64_t name;
	VEC(int64_t) integers;
	struct interner texts; /* which the integers number, if there are any */
};

/* A metric has two columns, for its forms and its digits. */
struct columns_draft {
	VEC(struct column_draft) columns;
	size_t rows, labels;
	size_t next; /* column of the row in hand */
	bool is_irregular;
	struct buf form;
};

static void draft_release(struct columns_draft *d)
{
	vec_each(column, &d->columns) {
		vec_release(&column->integers);
		intern_release(&column->texts);
	}
	vec_release(&d->columns);
	buf_release(&d->form);
}

static inline struct column_draft *next_column(struct columns_draft *d)
{
	if (d->next == d->columns.len) {
		d->is_irregular |= d->rows > 0;
		vec_push(&d->columns, (struct column_draft){ 0 });
	}
	return &d->columns.at[d->next++];
}

static inline void draft_integer(struct columns_draft *d, int64_t integer)
{
	struct column_draft *column = next_column(d);

	vec_push(&column->integers, integer);
}

/* `name` is NULL for hosts and jobs. */
static inline void draft_text(struct columns_draft *d, const uint64_t *name, struct slice text)
{
	struct column_draft *column = next_column(d);
	uint32_t id = column->integers.len ? (uint32_t)*vec_last(&column->integers) : INTERN_NONE;

	d->is_irregular |= name && d->rows && column->name != *name;
	column->has_name = name;
	column->name = name ? *name : 0;
	if (id >= intern_count(&column->texts) || !slice_eq(intern_text(&column->texts, id), text))
		id = intern(&column->texts, text);
	vec_push(&column->integers, id);
}

static void draft_values(struct columns_draft *d, struct wire *w)
{
	for (uint64_t tag, name = 0; (tag = get_uint(w)); name++) {
		name += (uint64_t)unzigzag(--tag / 2);
		if (tag % 2) {
			buf_set(&d->form, S("\1"));
			buf_add(&d->form, get_text(w));
			draft_text(d, &name, buf_slice(&d->form));
			draft_integer(d, 0);
			continue;
		}

		struct number n = get_number(w);
		const char form[] = { 0, (char)n.exponent };

		d->is_irregular |=
			n.exponent != (signed char)n.exponent || n.digits != (int64_t)n.digits;
		draft_text(d, &name, (struct slice){ form, sizeof(form) });
		draft_integer(d, (int64_t)n.digits);
	}
}

static void draft_sample(struct columns_draft *d, struct wire *w, struct sample *sample)
{
	uint64_t previous = sample->number;

	get_sample(w, sample);

	uint64_t labels = get_uint(w);

	/* So each row is a whole sample. */
	d->is_irregular |= sample->number >> COLUMN_BITS != sample->line ||
			   sample->number <= previous || (d->rows && labels != d->labels);
	d->labels = labels;
	d->next = 0;
	draft_integer(d, (int64_t)(sample->line - d->rows));
	draft_integer(d, (int64_t)(sample->number & low_bits(COLUMN_BITS)));
	draft_integer(d, sample->time);
	draft_text(d, NULL, sample->host);
	draft_text(d, NULL, sample->job);
	for (; labels && !d->is_irregular; labels--) {
		uint64_t name = get_uint(w);

		draft_text(d, &name, get_text(w));
	}
	if (!d->is_irregular)
		draft_values(d, w);
	d->is_irregular |= d->next != d->columns.len || ++d->rows > MOST_ROWS || w->bad;
}

/* False if its integers lie too far apart. */
static bool put_column(struct buf *out, const struct column_draft *column)
{
	struct bit_writer bits = { out };
	int64_t least = INT64_MAX;
	int64_t most = INT64_MIN;

	if (column->has_name)
		put_uint(out, column->name);
	if (intern_count(&column->texts))
		put_uint(out, intern_count(&column->texts));
	for (uint32_t i = 0; i < intern_count(&column->texts); i++)
		put_text(out, intern_text(&column->texts, i));
	vec_each(integer, &column->integers) {
		least = MIN(least, *integer);
		most = MAX(most, *integer);
	}

	unsigned width = bit_width((uint64_t)most - (uint64_t)least);

	if (width > BITS_AT_ONCE)
		return false;
	put_int(out, least);
	put_uint(out, width);
	for (size_t i = 0; width && i < column->integers.len; i++)
		put_bits(&bits, (uint64_t)column->integers.at[i] - (uint64_t)least, width);
	end_bits(&bits);
	return true;
}

bool samples_to_columns(struct slice samples, struct buf *out)
{
	AUTO(draft_release) struct columns_draft d = { 0 };
	struct wire w = { samples };
	struct sample sample = { 0 };
	size_t start = out->len;

	while (w.in.len && !d.is_irregular)
		draft_sample(&d, &w, &sample);
	if (d.is_irregular || !d.rows)
		return false;
	buf_add(out, MARK);
	put_uint(out, d.rows);
	put_uint(out, d.labels);
	put_uint(out, (d.columns.len - OF_FIRST_LABEL - d.labels) / 2);
	vec_each(column, &d.columns) {
		if (!put_column(out, column)) {
			out->len = start;
			return false;
		}
	}
	put_fixed(out, 0, PADDING);
	return true;
}
