#include "ingest/pipeline/fill_batch.h"

#include <inttypes.h>

#include "ingest/pipeline/parallel_read.h"
#include "ingest/source/bind.h"

enum { STEP = 128 << 10, LONGEST_HELD = 1 << 20 };

/*
 * The batch's text ends with the window: lines that the reader has not taken yet, and then part of
 * a line. A reader with state is shown the stored lines again; they are `old` and are dropped.
 */
struct pump {
	struct session *s;
	struct input *in;
	struct feed *feed;
	struct resume *resume;
	struct error *problem;
	struct batch *batch;
	size_t start;    /* of the window in the text */
	size_t split;    /* the end of its whole lines */
	size_t searched; /* up to where there is no other LF */
	uint32_t lines;
	uint64_t old;    /* how many lines from the window's start on are stored already */
	uint64_t unread; /* bytes of them */
	bool ended;
	bool may_yield, yields;
};

static struct file_part *current_part(struct pump *p)
{
	return batch_part(p->batch, p->feed, p->s->target->lines + 1, &p->resume->reach);
}

static bool window_is_full(const struct pump *p)
{
	return p->batch->count + p->lines == SEGMENT_LINES;
}

static void add_line(struct pump *p, size_t end)
{
	p->batch->lines[p->batch->count + p->lines++] =
		(struct slice){ p->batch->text.at + p->split, end - p->split };
	p->searched = p->split = end + 1;
}

/* Returns false at a line that is too long. */
static bool split_lines(struct pump *p)
{
	const struct buf *text = &p->batch->text;

	while (!window_is_full(p) && p->searched < text->len) {
		const char *newline = memchr(text->at + p->searched, '\n', text->len - p->searched);

		p->searched = newline ? (size_t)(newline - text->at) : text->len;
		if (p->searched - p->split > LINE_LIMIT)
			return false;
		if (newline)
			add_line(p, p->searched);
	}
	return true;
}

static void refuse_long_line(struct pump *p)
{
	error_format(p->problem, E2BIG,
		     "%s:%" PRIu64
		     ": the line is longer than the limit of 64 MiB; it and the rest of "
		     "the file are not stored%s",
		     p->feed->path, p->resume->reach.lines + p->lines - p->old + 1,
		     p->feed->plan.has_cr_lines ? "; its lines end in CR alone" : "");
	p->searched = p->batch->text.len = p->split;
	p->ended = true;
}

/* Moves the first `count` lines of the window into the batch. */
static void take(struct pump *p, uint32_t count, bool ends_with_tail)
{
	struct batch *batch = p->batch;
	struct file_part *part = current_part(p);
	struct reach *reach = &p->resume->reach;
	struct slice *lines = batch->lines + batch->count;
	uint32_t old = (uint32_t)MIN(p->old, count);
	uint32_t added = count - old;
	uint32_t whole = added - (added && ends_with_tail);

	size_t end = (size_t)(slice_end(lines[count - 1]) + 1 - batch->text.at);

	p->feed->read_lines += count;
	p->feed->read_bytes += end - p->start;
	p->start = end;
	if (old) {
		memmove(lines, lines + old, (p->lines - old) * sizeof(*lines));
		memmove(batch->infos + batch->count, batch->infos + batch->count + old,
			added * sizeof(*batch->infos));
	}
	if (whole) {
		struct slice text = slice_between(lines[0].ptr, slice_end(lines[whole - 1]) + 1);

		text_hash_add(&p->resume->hash, text);
		*reach = (struct reach){ reach->lines + whole, reach->bytes + text.len,
					 text_hash_value(&p->resume->hash) };
	}
	if (whole < added) {
		struct text_hash hash = p->resume->hash;

		text_hash_add(&hash, lines[whole]);
		reach->tail_bytes = lines[whole].len;
		reach->tail_hash = text_hash_value(&hash);
	}
	p->old -= old;
	p->lines -= count;
	p->s->target->lines += added;
	batch->count += added;
	part->count += added;
	part->reach = *reach;
	part->ends_in_tail = whole < added;
}

/* Reads until the batch is full, the file ends, or the old lines do. Leaves room for one LF. */
static void fill(struct pump *p, size_t limit)
{
	struct buf *text = &p->batch->text;
	bool replaying = p->unread;

	for (;;) {
		if (!split_lines(p))
			refuse_long_line(p);
		/* Lines that nothing can hold back are hashed while they are in the cache. */
		if (p->lines && !p->feed->plan.recorder && !p->in->is_decoded)
			take(p, p->lines, false);
		if (p->ended || window_is_full(p) || text->len + 1 >= limit ||
		    (replaying && !p->unread))
			return;
		if (p->may_yield && session_should_yield(p->s)) {
			p->yields = true;
			return;
		}

		size_t wanted = MIN(MIN(limit - 1 - text->len, STEP), replaying ? p->unread : STEP);
		ssize_t n = input_read(p->in, text->at + text->len, wanted, p->problem);

		p->ended = n <= 0;
		text->len += n > 0 ? (size_t)n : 0;
		p->unread -= replaying && n > 0 ? (size_t)n : 0;
	}
}

/* How many lines of the window the reader is done with. `stuck` says that it cannot grow. */
static uint32_t offer(struct pump *p, bool last, bool stuck)
{
	const struct offer lines = { p->lines, p->old, p->s->target->lines + 1 - p->old, last,
				     stuck };

	return p->lines ? batch_offer(p->batch, current_part(p), &lines) : 0;
}

/* Whether the input's end is only where the reading of it stopped. */
static bool goes_on(const struct pump *p)
{
	return p->in->may_grow || p->problem->code == EINTR || p->problem->code == ESTALE;
}

/* A last line without LF has a window of its own, as it may be replaced with what it said. */
static bool finish(struct pump *p)
{
	struct buf *text = &p->batch->text;
	bool has_tail = p->split < text->len;
	uint32_t done = offer(p, !has_tail && !goes_on(p), false);

	if (done)
		take(p, done, false);
	if (!has_tail || goes_on(p))
		return true;
	if (window_is_full(p))
		return false;
	text->at[text->len++] = '\n';
	add_line(p, text->len - 1);
	take(p, offer(p, true, false), true);
	return true;
}

/* Starts the window again in a batch with more room, and returns how much text that may hold. */
static size_t restart(struct pump *p)
{
	struct batch *batch = p->batch = pipeline_batch(p->s->pipeline);
	size_t limit = p->s->batch_bytes;

	p->start = p->split = p->searched = p->lines = 0;
	while (limit < 2 * batch->text.len)
		limit *= 2;
	/* A line or a record is given up just past LINE_LIMIT, so more room would stay unused. */
	limit = MIN(limit, MAX(LINE_LIMIT, batch->text.len) + p->s->batch_bytes + STEP);
	batch_reserve(batch, limit);
	return limit;
}

/* Commits, and does without the lock for as long as another writer takes. */
static int yield(struct pump *p)
{
	AUTO_BUF window = { 0 };

	buf_add(&window, slice_from(buf_slice(&p->batch->text), p->start));
	current_part(p);
	p->yields = false;
	TRY(session_unlock(p->s));
	TRY(session_lock(p->s));

	int overtaken = feed_rebind(p->s, p->feed, p->resume);

	if (!overtaken)
		buf_set(&pipeline_batch(p->s->pipeline)->text, buf_slice(&window));
	return overtaken;
}

/* Leaves to the workers what they can read themselves, and goes on after that. */
static int delegate(struct pump *p, size_t *limit)
{
	int taken = p->batch->count ? 0 : ranges_read(p->s, p->in, p->feed, p->resume);

	if (taken <= 0)
		return taken;
	*limit = restart(p);
	p->ended = input_rewind(p->in, p->resume->reach.bytes, p->problem) < 0;
	return 0;
}

static size_t even_limit(const struct pump *p, size_t limit)
{
	if (p->s->threads == 1 || p->batch->text.len > MIN(STEP, limit / 4))
		return limit;

	uint64_t size = input_plain_size(p->in);

	return even_share(size - MIN(size, p->feed->read_bytes), limit);
}

static int pump_all(struct pump *p)
{
	struct batch *batch = p->batch;
	size_t limit = p->s->batch_bytes;

	if (!batch->count) {
		batch->text.len = 0;
		batch_reserve(batch, limit);
	}
	p->start = p->split = p->searched = batch->text.len;
	for (;;) {
		bool replaying = p->unread;

		if (!p->ended)
			TRY(delegate(p, &limit));
		fill(p, even_limit(p, limit));
		if (p->problem->code == EBADMSG)
			return 0;
		if (p->ended && !window_is_full(p) && finish(p))
			return 0;

		bool alone = !p->batch->count;
		uint32_t done =
			offer(p, false, alone && (window_is_full(p) || p->split > LINE_LIMIT));

		if (done)
			take(p, done, false);
		if (replaying && !p->unread)
			continue;
		if (p->yields) {
			int overtaken = yield(p);

			if (overtaken)
				return overtaken;
		} else if (p->batch->count) {
			TRY(pipeline_submit(p->s->pipeline, p->start, p->s->err));
		} else {
			buf_consume(&p->batch->text, p->start);
		}
		limit = restart(p);
	}
}

static void keep_rest(const struct pump *p, struct bookmark *mark)
{
	struct slice rest = slice_from(buf_slice(&p->batch->text), p->start);

	mark->holds = rest.len;
	if (p->in->may_grow && rest.len <= LONGEST_HELD)
		buf_add(&mark->held, rest);
}

int feed_pump(struct session *s, struct input *in, struct bookmark *mark, bool may_yield,
	      struct error *problem)
{
	struct feed *feed = mark->feed;
	struct resume *resume = &mark->resume;
	struct pump p = {
		s, in, feed, resume, problem, pipeline_batch(s->pipeline), .may_yield = may_yield
	};

	buf_release(&mark->held);
	mark->holds = false;
	if (!resume->complete) {
		problem->code = 0; /* a cut that the comparison met comes up again */
		if (!feed->plan.recorder) {
			feed->read_lines = resume->reach.lines;
			feed->read_bytes = resume->reach.bytes;
		}
		p.old = resume->reach.lines - feed->read_lines;
		p.unread = resume->reach.bytes - feed->read_bytes;
		if (input_rewind(in, feed->read_bytes, problem) >= 0) {
			input_last_pass(in);

			int status = pump_all(&p);

			if (status)
				return status;
			keep_rest(&p, mark);
		}
		p.batch->text.len = p.start ? p.start : p.batch->text.len;
	}

	struct file_part *part = current_part(&p);

	part->reach.version = problem->code || mark->holds ? 0 : in->version;
	part->last = !in->may_grow;
	return 0;
}
