#include "formats/counters/monotonic_check.h"

enum { SERIES_LIMIT = 1 << 18, KEY_BYTES_LIMIT = 16 << 20 };

void monotonic_release(struct monotonic_check *r)
{
	intern_release(&r->series);
	vec_release(&r->latest);
	buf_release(&r->key);
}

void monotonic_sample(struct monotonic_check *r, struct slice host, const struct label_cell *labels,
		      size_t label_count)
{
	r->key.len = 0;
	put_text(&r->key, host);
	for (size_t i = 0; i < label_count; i++) {
		put_uint(&r->key, labels[i].name);
		put_text(&r->key, labels[i].text);
	}
	r->sample_bytes = r->key.len;
	r->warned = false;
}

static void warn_of_reset(struct sink *sink, struct slice name, struct number from,
			  struct number to)
{
	AUTO_BUF change = { 0 };

	number_print(&change, from);
	buf_adds(&change, " to ");
	number_print(&change, to);
	sink_warn(sink, "%.*s fell from %s: the counter was reset", FMT(name), buf_string(&change));
}

void monotonic_check(struct monotonic_check *r, struct sink *sink, uint32_t id, struct slice name,
		     struct number value)
{
	if (r->latest.len >= SERIES_LIMIT || r->series.text.len >= KEY_BYTES_LIMIT) {
		intern_clear(&r->series);
		r->latest.len = 0;
	}
	r->key.len = r->sample_bytes;
	put_uint(&r->key, id);

	uint32_t series = intern(&r->series, buf_slice(&r->key));

	if (series == r->latest.len)
		vec_push(&r->latest, value);
	if (!r->warned && number_compare(value, r->latest.at[series]) < 0) {
		warn_of_reset(sink, name, r->latest.at[series], value);
		r->warned = true;
	}
	r->latest.at[series] = value;
}
