#include "facts/job/span.h"

#include "base/wire.h"

void span_key(struct buf *key, int span_class, int64_t start)
{
	put_fixed(key, (uint64_t)span_class, 1);
	put_fixed(key, (uint64_t)MIN(MAX(start, 0) / MICROS, (int64_t)UINT32_MAX), 4);
}

bool span_decode(struct slice key, struct slice value, struct job_span *span)
{
	struct wire in = { value };
	struct slice job = get_bytes(&in, JOB_KEY_BYTES);
	int64_t seconds = (uint32_t)get_uint(&in);

	if (in.bad)
		return false;
	memcpy(span->job.bytes, job.ptr, JOB_KEY_BYTES);
	span->start = (int64_t)get_fixed(&(struct wire){ slice_from(key, 1) }, 4) * MICROS;
	span->end = seconds ? span->start + seconds * MICROS : TIME_NONE;
	span->nodes = in.in;
	return true;
}

void span_encode(const struct job_span *span, struct buf *pair, size_t *key_len)
{
	bool open = span->end == TIME_NONE;
	int64_t seconds = open ? 0 : MAX(span->end / MICROS - span->start / MICROS, 0) + 1;
	int span_class = open ? SPAN_OPEN : 0;

	while (span_class < SPAN_OPEN && seconds > span_longest(span_class))
		span_class++;
	buf_room(pair, 64);
	span_key(pair, span_class, span->start);

	*key_len = pair->len;

	buf_add(pair, job_key_slice(&span->job));
	put_uint(pair, (uint64_t)seconds);
	buf_add(pair, span->nodes);
}
