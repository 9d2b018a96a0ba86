#include "formats/counters/prometheus_line.h"

#include "formats/counters/table/columns.h"
#include "parse/number_read.h"

enum { MILLISECOND_DIGITS = 14 };

void series_line_release(struct series_line *s)
{
	vec_release(&s->labels);
	buf_release(&s->unescaped);
}

static bool skip_mark(struct slice *in, struct slice mark)
{
	*in = slice_trim(*in);
	return slice_skip(in, mark);
}

static struct slice take_name(struct slice *in)
{
	size_t n = 0;

	while (n < in->len && (is_word(in->ptr[n]) || in->ptr[n] == ':') && !is_digit(*in->ptr))
		n++;
	return slice_take(in, n);
}

/* `out` has room for the whole line, so earlier texts stay where they are. */
static bool take_quoted(struct slice *in, struct buf *out, struct slice *text)
{
	size_t start = out->len;

	if (!skip_mark(in, S("\"")))
		return false;
	for (size_t i = 0; i < in->len; i++) {
		char c = in->ptr[i];

		if (c == '"') {
			*text = (struct slice){ out->at + start, out->len - start };
			*in = slice_from(*in, i + 1);
			return true;
		}
		if (c == '\\' && i + 1 < in->len && slice_has(S("n\\\""), in->ptr[i + 1]))
			c = (char)(in->ptr[++i] == 'n' ? '\n' : in->ptr[i]);
		out->at[out->len++] = c;
	}
	return false;
}

/* A name in quotes is a label's if = follows, and else the metric's own. */
static bool take_label(struct series_line *s, struct slice *in)
{
	struct sample_label label = { take_name(in) };

	if (!label.name.len && !take_quoted(in, &s->unescaped, &label.name))
		return false;
	if (!skip_mark(in, S("="))) {
		bool first = !s->name.len;

		s->name = label.name;
		return first;
	}
	if (!take_quoted(in, &s->unescaped, &label.text))
		return false;
	if (label.text.len)
		vec_push(&s->labels, label);
	return true;
}

static int by_name(const void *a, const void *b)
{
	return slice_compare(((const struct sample_label *)a)->name,
			     ((const struct sample_label *)b)->name);
}

static bool take_labels(struct series_line *s, struct slice *in)
{
	while (!skip_mark(in, S("}")))
		if (!take_label(s, in) || (!skip_mark(in, S(",")) && !slice_starts(*in, S("}"))))
			return false;
	vec_sort(&s->labels, by_name);
	return true;
}

/* Go's encoder of OpenMetrics writes seconds as a float, such as 1.7882568e+09. */
static bool read_float_time(struct slice word, int64_t *time)
{
	AUTO_BUF plain = { 0 };
	struct number_reading reading;

	if (number_read(word, '.', &reading) != CELL_NUMBER || reading.unit.len)
		return false;
	number_print(&plain, reading.number);
	return column_read_time(buf_slice(&plain), time);
}

/* Milliseconds; OpenMetrics has seconds, which their size tells apart. */
static bool read_time(struct slice word, int64_t *time)
{
	uint64_t millis;

	if (column_read_time(word, time) || read_float_time(word, time))
		return true;

	bool minus = slice_skip(&word, S("-"));

	if (word.len > MILLISECOND_DIGITS || !slice_to_u64(word, &millis))
		return false;
	*time = (int64_t)millis * (minus ? -1000 : 1000);
	return true;
}

static const char *read_value(struct series_line *s, struct slice rest)
{
	struct number_reading reading = { 0 };

	s->value = slice_take_word(&rest);

	enum cell_kind kind = number_read(s->value, '.', &reading);
	struct slice time = slice_take_word(&rest);

	if (!s->value.len || kind == CELL_TEXT || slice_has(s->value, ',') ||
	    (kind == CELL_NUMBER && reading.unit.len))
		return "expected a number after the name and labels";
	s->missing = kind == CELL_MISSING;
	s->number = reading.number;
	s->time = TIME_NONE;
	/* An exemplar may follow a #. */
	if (!time.len || *time.ptr == '#')
		return NULL;
	if (!read_time(time, &s->time) || (rest.len && !skip_mark(&rest, S("#"))))
		return "expected at most a time stamp after the value";
	return NULL;
}

const char *series_line_read(struct series_line *s, struct slice line)
{
	s->labels.len = s->unescaped.len = 0;
	s->name = take_name(&line);

	bool spaced = line.len && is_space(*line.ptr);

	if (skip_mark(&line, S("{"))) {
		buf_room(&s->unescaped, line.len);
		if (!take_labels(s, &line))
			return "expected labels such as {name=\"text\"}";
	} else if (!spaced) {
		return "expected a metric's name and a value";
	}
	return s->name.len ? read_value(s, line) : "expected a metric's name";
}

struct slice series_line_label(const struct series_line *s, const char *name)
{
	vec_each(label, &s->labels)
		if (slice_eq(label->name, slice_of(name)))
			return label->text;
	return S("");
}
