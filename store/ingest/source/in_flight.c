#include "ingest/source/in_flight.h"

enum {
	TRIES_FOR_A_KEY = 2,
	MOST_VAIN_DRAINS = 128,
	MANY_LINES = 32,
	/* Up to so many files, dumps are checked for overlaps whatever their names. */
	FEW_FILES = 4,
	LAST_LINES = 16, /* in which a log's last time is looked for */
};

/* Within a source only the first line need agree, as a copy may be that short. */
static uint64_t source_start_key(const struct incoming *a)
{
	return pending_key(PENDING_START, slice_of(a->in->identity),
			   first_line_hash(buf_slice(&a->head)));
}

/*
 * A copy in another source has at least two lines in common with its original. Outputs of one
 * program often start alike, so two files that both have MANY_LINES must agree in all of those.
 */
struct start_keys {
	uint64_t own;               /* if it has many lines; or else as `of_short` */
	uint64_t of_short, of_long; /* for a file that has its first two, and few or many lines */
};

static struct start_keys start_keys_of(const struct incoming *a)
{
	struct slice head = buf_slice(&a->head);
	struct slice rest = head;
	struct slice two = head;
	struct slice line;
	int lines = 0;

	while (lines < MANY_LINES && slice_cut(&rest, '\n', &line))
		if (++lines == 2)
			two = slice_head(head, head.len - rest.len);

	uint64_t of_short = pending_key(PENDING_START, two, a->labels.job);
	uint64_t many =
		pending_key(PENDING_START, slice_head(head, head.len - rest.len), a->labels.job);

	return (struct start_keys){ lines == MANY_LINES ? many : of_short, of_short, ~of_short };
}

static uint64_t series_key(const struct incoming *a, const struct feed *feed,
			   const struct repeated_lines *sample, bool has_name)
{
	return pending_key(PENDING_SERIES, slice_of(feed->plan.format->name),
			   (has_name ? series_of(a->in->identity) : 0) +
				   (feed_is_log(feed) ? sample->text.first_host : 0));
}

static uint64_t try_of(uint64_t key, unsigned try)
{
	return key + try;
}

static bool is_vain(const struct session *s, uint64_t key)
{
	uint64_t last = try_of(key, TRIES_FOR_A_KEY - 1);

	return intern_count(&s->vain_keys) >= MOST_VAIN_DRAINS ||
	       intern_find(&s->vain_keys, number_key(&last)) != INTERN_NONE;
}

void note_vain_drain(struct session *s, uint64_t key)
{
	uint32_t count = intern_count(&s->vain_keys);

	for (unsigned try = 0; try < TRIES_FOR_A_KEY && intern_count(&s->vain_keys) == count; try++)
		intern(&s->vain_keys, number_key(&(uint64_t){ try_of(key, try) }));
}

uint64_t copy_in_flight(const struct session *s, const struct incoming *a)
{
	uint64_t inode = pending_key(PENDING_INODE, S(""), a->in->inode);

	if (a->in->inode && session_is_pending(s, inode))
		return inode;
	if (session_is_pending(s, source_start_key(a)))
		return source_start_key(a);

	struct start_keys keys = start_keys_of(a);
	uint64_t other = keys.own == keys.of_short ? keys.of_long : keys.of_short;
	uint64_t key = session_is_pending(s, keys.own) ? keys.own : other;

	return session_is_pending(s, key) && !is_vain(s, key) ? key : 0;
}

uint64_t overlap_in_flight(const struct session *s, const struct incoming *a,
			   const struct feed *feed, const struct repeated_lines *sample)
{
	int64_t first = repeats_first_time(sample);

	/* Lines that do not say where they come from overlap only within their source. */
	if (a->labels.job || feed->plan.format->kind == READS_MANUAL ||
	    feed->plan.format->has_only_results ||
	    (feed_is_log(feed) &&
	     !(first != TIME_NONE && (sample->text.first_host || a->labels.host)) &&
	     feed->target->files.len < 2))
		return 0;
	for (int has_name = s->report->files_added >= FEW_FILES ||
			    feed->plan.format->kind == READS_RECORDS;
	     has_name < 2; has_name++) {
		uint64_t key = series_key(a, feed, sample, has_name);

		if (session_is_pending_past(s, key, first) && !is_vain(s, key))
			return key;
	}
	return 0;
}

static int64_t last_time(struct session *s, const struct feed *feed, int64_t near)
{
	const struct batch *batch = pipeline_batch(s->pipeline);
	const struct file_part *part = vec_last(&batch->parts);

	for (uint32_t back = 1; feed_is_log(feed) && back <= MIN(part->count, LAST_LINES); back++) {
		uint32_t seconds = seconds_of_line(feed, batch->lines[batch->count - back], near);

		if (seconds)
			return time_from_columns(seconds, 0);
	}
	return TIME_NONE;
}

void note_inode_in_flight(struct session *s, const struct incoming *a)
{
	session_note(s, pending_key(PENDING_INODE, S(""), a->in->inode), TIME_NONE);
}

void note_in_flight(struct session *s, const struct incoming *a, const struct feed *feed,
		    const struct repeated_lines *sample)
{
	struct start_keys keys = start_keys_of(a);

	note_inode_in_flight(s, a);
	session_note(s, source_start_key(a), TIME_NONE);
	session_note(s, keys.own, TIME_NONE);
	if (keys.own != keys.of_short)
		session_note(s, keys.of_long, TIME_NONE);
	if (a->labels.job)
		return;

	int64_t last = last_time(s, feed, sample->text.near);

	session_note(s, series_key(a, feed, sample, false), last);
	session_note(s, series_key(a, feed, sample, true), last);
}
