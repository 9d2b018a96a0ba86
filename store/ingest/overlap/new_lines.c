#include "ingest/overlap/new_lines.h"

#include "ingest/decode/line_reader.h"
#include "ingest/decode/stream.h"

void new_lines_release(struct new_lines *n)
{
	stream_free(n->in.stream);
}

static void reach_add(struct resume *resume, struct slice line)
{
	text_hash_add(&resume->hash, line);
	resume->reach.lines++;
	resume->reach.bytes += line.len;
}

static bool is_repeat(const struct repeated_lines *repeats, uint64_t line)
{
	return line < repeats->text.lines.len && repeats->text.lines.at[line].is_repeat;
}

static void leave_out(struct feed *feed, uint64_t line)
{
	while (feed->left_out.len <= line / 64)
		vec_push(&feed->left_out, 0);
	feed->left_out.at[line / 64] |= (uint64_t)1 << line % 64;
}

/* The first line after the repeats is the whole of one that was stored before it had its end. */
static void replace_tail(struct feed *feed, struct repeated_lines *repeats, struct slice line)
{
	if (repeats->tail.len && slice_starts(line, buf_slice(&repeats->tail))) {
		feed->record.tail_line = repeats->tail_line;
		feed->kills_tail = true;
	}
	repeats->tail.len = 0;
}

int new_lines_open(struct session *s, const struct incoming *a, struct repeated_lines *repeats,
		   struct bookmark *mark, struct new_lines *out)
{
	struct feed *feed = mark->feed;
	struct resume *resume = &mark->resume;
	AUTO_LINE_READER reader = { a->in };
	AUTO(spool_release) struct spool spool = { 0 };
	/* The reader is shown the header, or all that is stored of a grown file. */
	uint64_t shown = feed->is_new ? repeats->header_lines : resume->reach.lines;
	struct slice line;

	out->whole = *resume;
	if (resume->replaces_tail && shown < repeats->text.lines.len)
		repeats->text.lines.at[shown].is_repeat = false;
	if (input_rewind(a->in, 0, a->problem) < 0)
		return 1;
	for (uint64_t i = 0; (line = line_reader_next(&reader)).len; i++) {
		if (i >= shown && is_repeat(repeats, i)) {
			leave_out(feed, i);
			continue;
		}
		if (i < shown && feed->is_new) {
			buf_add(&feed->origin.header, line);
			reach_add(resume, line);
		} else if (i && is_repeat(repeats, i - 1)) {
			replace_tail(feed, repeats, line);
		}
		buf_add(&spool.tail, line);
		TRY(spool_drain(&spool, s->err));
	}
	*a->problem = reader.problem;
	if (!line_reader_is_sound(&reader) && reader.problem.code != E2BIG)
		return 1;
	out->in = *a->in;
	out->in.stream = stream_of_spool(&spool, a->in->path);
	out->in.skip = 0;
	feed->record.may_repeat =
		!feed_is_log(feed) || is_repeat(repeats, repeats->text.lines.len - 1);
	return 0;
}

void new_lines_close(struct session *s, const struct incoming *a,
		     const struct repeated_lines *repeats, struct bookmark *mark,
		     const struct new_lines *n)
{
	struct feed *feed = mark->feed;
	struct resume *resume = &mark->resume;
	struct reach shown = resume->reach;
	uint64_t added =
		shown.lines - (feed->is_new ? repeats->header_lines : n->whole.reach.lines);
	AUTO_LINE_READER reader = { a->in };
	struct slice line = { 0 };

	resume->hash = n->whole.hash;
	resume->reach = n->whole.reach;
	if (input_rewind(a->in, resume->reach.bytes, &reader.problem) >= 0)
		while (slice_ends(line = line_reader_next(&reader), S("\n")) &&
		       (is_repeat(repeats, resume->reach.lines) || (added && added--)))
			reach_add(resume, line);
	resume->reach.hash = text_hash_value(&resume->hash);
	if (shown.tail_bytes) {
		struct text_hash hash = resume->hash;

		text_hash_add(&hash, line);
		resume->reach.tail_bytes = line.len;
		resume->reach.tail_hash = text_hash_value(&hash);
	}
	if (!reader.problem.code && (!line.len || shown.tail_bytes))
		resume->reach.version = a->in->version;
	batch_part(pipeline_batch(s->pipeline), feed, s->target->lines + 1, &resume->reach)->reach =
		resume->reach;
	buf_release(&mark->held);
	shared_drop(TAKE(mark->feed)); /* its readers have not seen the file as it is */
}
