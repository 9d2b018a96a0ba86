#include "ingest/pipeline/parallel_read.h"

#include "ingest/source/resume.h"
#include "ingest/stop.h"

enum {
	STEP = 128 << 10, /* is split and hashed while it is in the cache */
	SAMPLE = 1 << 10,
	SAMPLES = 64,                                    /* for a range like the one before */
	AIMED_LINES = SEGMENT_LINES - SEGMENT_LINES / 50 /* leaves room for the samples' error */
};

/* While ranges are under way, what it points to is changed only by placing them. */
struct relay {
	const struct input *in;
	struct feed *feed;
	struct resume *resume;
	_Atomic bool broken; /* a range came out short */
};

struct file_range {
	struct text_hash hash;
	struct relay *relay;
	uint64_t start;
	size_t len;
};

/* Takes the whole lines from `split` on, and returns where they end. */
static size_t split_lines(struct batch *batch, size_t split, size_t searched)
{
	const struct buf *text = &batch->text;

	while (batch->count < SEGMENT_LINES) {
		const char *newline = memchr(text->at + searched, '\n', text->len - searched);

		if (!newline)
			break;
		batch->lines[batch->count++] = slice_between(text->at + split, newline);
		split = searched = (size_t)(newline + 1 - text->at);
	}
	return split;
}

void batch_load(struct batch *batch)
{
	struct file_range *range = batch->range;
	struct buf *text = &batch->text;
	size_t split = 0;

	if (!range)
		return;
	text_hash_start(&range->hash, range->start);
	while (text->len < range->len && batch->count < SEGMENT_LINES && !range->relay->broken) {
		size_t had = text->len;

		text->len += input_read_at(range->relay->in, range->start + had, text->at + had,
					   MIN(range->len - had, STEP));
		if (text->len == had)
			break;

		size_t end = split_lines(batch, split, had);

		text_hash_add(&range->hash, (struct slice){ text->at + split, end - split });
		split = end;
	}
	text->len = split;
}

static void add_part(struct batch *batch, const struct file_range *range)
{
	struct feed *feed = range->relay->feed;
	struct resume *resume = range->relay->resume;
	struct file_part part = { .feed = shared_hold(feed),
				  .count = batch->count,
				  .number = feed->target->lines + 1,
				  .file_line = resume->reach.lines + 1 };

	text_hash_join(&resume->hash, &range->hash, buf_slice(&batch->text));
	feed->target->lines += batch->count;
	feed->read_lines += batch->count;
	feed->read_bytes += batch->text.len;
	part.reach = resume->reach = (struct reach){ feed->read_lines, feed->read_bytes,
						     text_hash_value(&resume->hash) };
	vec_push(&batch->parts, part);
}

void batch_place(struct batch *batch)
{
	AUTO_FREE struct file_range *range = TAKE(batch->range);

	if (!range)
		return;
	if (range->relay->broken)
		batch->text.len = batch->count = 0;
	if (batch->count)
		add_part(batch, range);
	if (batch->text.len < range->len)
		range->relay->broken = true;
}

/* Lines a byte. */
static double sample_density(const struct input *in, uint64_t offset)
{
	char sample[SAMPLE];
	struct slice rest = { sample, input_read_at(in, offset, sample, SAMPLE) };
	double len = (double)MAX(rest.len, 1);
	unsigned lines = 0;

	for (struct slice line; slice_cut(&rest, '\n', &line);)
		lines++;
	return lines / len;
}

/* How many bytes, up to `limit`, are likely to hold AIMED_LINES. */
static size_t estimate(const struct input *in, uint64_t start, size_t stride, size_t limit)
{
	double wanted = AIMED_LINES;

	if (limit <= AIMED_LINES)
		return limit;
	for (size_t len = 0; len < limit; len += stride) {
		double density = sample_density(in, start + len + stride / 2);

		if (density * (double)stride >= wanted)
			return MIN(len + (size_t)(wanted / density) + 1, limit);
		wanted -= density * (double)stride;
	}
	return limit;
}

/* Shortens a range to its last LF, or to nothing if its second half has none. */
static size_t end_at_line(const struct input *in, uint64_t start, size_t len)
{
	char sample[SAMPLE];

	for (size_t half = len / 2; len > half;) {
		size_t n = MIN(len - half, SAMPLE);

		len -= n;

		size_t got = input_read_at(in, start + len, sample, n);
		const char *newline = memrchr(sample, '\n', got);

		if (newline)
			return len + (size_t)(newline + 1 - sample);
	}
	return 0;
}

/*
 * Gives 0 where a range would not fill a batch, unless it is the second of two even shares. None
 * has room for a line over the limit. `previous` is 0 for the first.
 */
static size_t next_length(const struct session *s, const struct input *in, uint64_t start,
			  size_t previous)
{
	uint64_t size = input_plain_size(in);
	size_t limit = MIN(s->batch_bytes, LINE_LIMIT);

	if (size <= start + MIN(limit, AIMED_LINES))
		return 0;

	uint64_t left = size - start;
	size_t stride = MAX((previous ? previous : limit) / SAMPLES, SAMPLE);
	size_t len = estimate(in, start, stride, even_share(left, limit));

	if (len >= left && (!previous || left < previous))
		return 0;
	return end_at_line(in, start, MIN(len, left));
}

static int submit_range(struct session *s, struct relay *relay, uint64_t start, size_t len)
{
	struct batch *batch = pipeline_batch(s->pipeline);

	batch->range = aligned_alloc(_Alignof(struct file_range), sizeof(struct file_range));
	if (!batch->range)
		out_of_memory();
	*batch->range = (struct file_range){ .relay = relay, .start = start, .len = len };
	batch->text.len = 0;
	batch_reserve(batch, s->batch_bytes);
	return pipeline_submit(s->pipeline, 0, s->err);
}

/* Hands out ranges until one comes out short. Gives 1 if there were any. */
static int hand_out(struct session *s, struct relay *relay)
{
	uint64_t start = relay->resume->reach.bytes;
	size_t len = 0;
	int any = 0;

	while (!relay->broken && !stop_requested() && !session_should_yield(s) &&
	       (len = next_length(s, relay->in, start, len))) {
		TRY(submit_range(s, relay, start, len));
		input_count_read(relay->in, start);
		start += len;
		any = 1;
	}
	return any;
}

int ranges_read(struct session *s, struct input *in, struct feed *feed, struct resume *resume)
{
	if (s->threads == 1 || feed->plan.recorder)
		return 0;
	for (int any = 0;; any = 1) {
		struct relay relay = { in, feed, resume };
		uint64_t before = resume->reach.bytes;
		int status = hand_out(s, &relay);

		if (!status)
			return any;
		pipeline_await_placed(s->pipeline);
		if (status < 0 || !relay.broken || resume->reach.bytes == before)
			return status;
	}
}
