#include "facts/counter/value.h"

void put_metric(struct buf *out, struct metric metric)
{
	put_text(out, metric.name);
	put_text(out, metric.unit);
	put_uint(out, metric.flags);
}

struct metric get_metric(struct wire *w)
{
	struct metric metric;

	metric.name = get_text(w);
	metric.unit = get_text(w);
	metric.flags = (unsigned)get_uint(w);
	return metric;
}

void put_sample(struct buf *out, const struct sample *s, uint64_t previous_line)
{
	put_uint(out, s->number);
	put_int(out, (int64_t)(s->line - previous_line));
	put_uint(out, (s->time != TIME_NONE ? SAMPLE_TIME : 0) | (s->host.len ? SAMPLE_HOST : 0) |
			      (s->job.len ? SAMPLE_JOB : 0));
	if (s->time != TIME_NONE)
		put_int(out, s->time);
	if (s->host.len)
		put_text(out, s->host);
	if (s->job.len)
		put_text(out, s->job);
}

void get_sample(struct wire *w, struct sample *s)
{
	s->number = get_uint(w);
	s->line += (uint64_t)get_int(w);

	uint64_t flags = get_uint(w);

	s->time = flags & SAMPLE_TIME ? get_int(w) : TIME_NONE;
	s->host = flags & SAMPLE_HOST ? get_text(w) : S("");
	s->job = flags & SAMPLE_JOB ? get_text(w) : S("");
}

static bool is_less(struct number a, struct number b)
{
	return a.exponent == b.exponent ? a.digits < b.digits : number_compare(a, b) < 0;
}

void stats_add(struct stats *t, const struct number *n)
{
	/* Most columns have one number of decimals, and their sums are far from the limit. */
	const __int128 safe = (__int128)1 << 100;
	int32_t exponent = n->exponent;
	__int128 digits = n->digits;
	__int128 sum = t->sum.digits + digits;

	if (t->count && exponent == t->sum.exponent && exponent == t->min.exponent &&
	    exponent == t->max.exponent && sum < safe && sum > -safe) {
		t->count++;
		t->sum.digits = sum;
		t->min.digits = MIN(t->min.digits, digits);
		t->max.digits = MAX(t->max.digits, digits);
	} else {
		stats_merge(t, &(struct stats){ 1, 0, *n, *n, *n });
	}
}

void stats_merge(struct stats *t, const struct stats *more)
{
	t->missing += more->missing;
	if (!more->count)
		return;
	if (!t->count || is_less(more->min, t->min))
		t->min = more->min;
	if (!t->count || is_less(t->max, more->max))
		t->max = more->max;
	t->sum = t->count ? number_add(t->sum, more->sum) : more->sum;
	t->count += more->count;
}

void put_stats(struct buf *out, const struct stats *t)
{
	put_uint(out, t->count);
	put_uint(out, t->missing);
	put_number(out, t->sum);
	put_number(out, t->min);
	put_number(out, t->max);
}

struct stats get_stats(struct wire *w)
{
	struct stats t;

	t.count = get_uint(w);
	t.missing = get_uint(w);
	t.sum = get_number(w);
	t.min = get_number(w);
	t.max = get_number(w);
	return t;
}

void sole_add(struct sole *s, struct slice text)
{
	if (!text.len || s->several || slice_eq(text, buf_slice(&s->text)))
		return;
	s->several = s->text.len;
	buf_set(&s->text, s->several ? S("") : text);
}

void put_sole(struct buf *out, const struct sole *s)
{
	put_uint(out, s->several);
	put_text(out, buf_slice(&s->text));
}

void sole_merge(struct sole *s, struct wire *w)
{
	if (get_uint(w)) {
		s->several = true;
		s->text.len = 0;
	}
	sole_add(s, get_text(w));
}
