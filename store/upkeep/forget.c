#include "upkeep/forget.h"

#include "base/cancel.h"
#include "db/catalog/expired_marks.h"

enum {
	MOST_RANGES = 1000000, /* every reader keeps them, at 16 bytes each */
	MOST_FILES = 50000,    /* in one step */
};

/* What one step takes from a file. */
struct loss {
	uint32_t source, file;
	uint64_t lines, untimed;
	bool tail;
	int64_t first; /* the earliest time of its own among the lines that stay */
	struct source_file record;
	struct expired expired;
};

struct forget_step {
	const struct forget_order *order;
	struct writer *writer;
	struct scan scan;
	struct lineset expiring; /* in the scan's segment */
	size_t end;              /* it covers the segments before this one */
	uint64_t lines, ranges;
	uint64_t killed_end;
	struct interner keys; /* of the losses */
	VEC(struct loss) losses;
	struct buf text;
};

static void step_release(struct forget_step *s)
{
	vec_each(loss, &s->losses)
		expired_release(&loss->expired);
	vec_release(&s->losses);
	intern_release(&s->keys);
	buf_release(&s->text);
	scan_release(&s->scan);
}

static int loss_of(struct forget_step *s, const struct extent *extent, struct loss **out,
		   struct error *err)
{
	uint32_t id = intern(&s->keys, extent_file_key(extent));

	if (id < s->losses.len) {
		*out = &s->losses.at[id];
		return 0;
	}
	vec_push(&s->losses, (struct loss){ extent->source, extent->file, .first = INT64_MAX });
	*out = vec_last(&s->losses);

	AUTO_SOURCE source = { 0 };

	TRY(source_get(s->scan.snapshot, extent->source, &source, err));
	TRY(source_file_get(s->scan.snapshot, &source, extent->file, &(*out)->record, err));
	return expired_get(s->scan.snapshot, extent->source, extent->file, &(*out)->expired, err);
}

static bool is_dead(const struct forget_step *s, uint32_t line)
{
	return snapshot_is_dead(s->scan.snapshot, s->scan.segment->id, line);
}

static void kill_line(struct forget_step *s, struct loss *loss, uint32_t line)
{
	uint64_t number = s->scan.segment->id + line;

	writer_kill(s->writer, number, 1);
	s->ranges += !s->lines || number != s->killed_end;
	s->killed_end = number + 1;
	s->lines++;
	loss->lines++;
	loss->tail |= number == loss->record.tail_line;
}

static int kill_extent(struct forget_step *s, const struct extent *extent, struct error *err)
{
	struct loss *loss;

	if (!id_list_has(&s->order->sources, extent->source))
		return 0;
	TRY(loss_of(s, extent, &loss, err));
	for (uint32_t line = extent->start; line < extent->start + extent->count; line++)
		if (!is_dead(s, line))
			kill_line(s, loss, line);
	return 0;
}

static int expire_line(struct forget_step *s, const struct extent *extent, uint32_t line,
		       struct loss *loss, struct error *err)
{
	uint64_t number = extent->number + line - extent->start;
	uint32_t flags;

	TRY(scan_value(&s->scan, COLUMN_FLAGS, line, &flags, err));
	loss->untimed += (flags & FLAG_BORROWED_TIME) != 0;
	kill_line(s, loss, line);
	/* A last line without its LF may yet grow, and its hash would then match no copy. */
	if (!expired_count(&loss->expired, number) ||
	    s->scan.segment->id + line == loss->record.tail_line)
		return 0;
	s->text.len = 0;
	TRY(scan_line(&s->scan, line, &s->text, err));
	expired_mark(&loss->expired, number, buf_slice(&s->text));
	return 0;
}

static int expire_segment(struct forget_step *s, struct error *err)
{
	const struct extent *extent = NULL;
	struct loss *loss = NULL;

	TRY(expiry_lines(s->order->expiry, &s->scan, &s->expiring, err));
	lineset_each(line, &s->expiring) {
		if (!extent || line >= extent->start + extent->count) {
			TRY(scan_extent_of(&s->scan, line, &extent, err));
			TRY(loss_of(s, extent, &loss, err));
		}
		TRY(expire_line(s, extent, line, loss, err));
	}
	return 0;
}

static int kill_sources(struct forget_step *s, struct error *err)
{
	TRY(cancel_check(err));
	TRY(scan_extents(&s->scan, err));
	vec_each(extent, &s->scan.extents)
		TRY(kill_extent(s, extent, err));
	return 0;
}

static bool has_room(const struct forget_step *s)
{
	return s->scan.snapshot->dead->ranges.len + s->ranges < MOST_RANGES;
}

static int kill_segments(struct forget_step *s, struct error *err)
{
	const struct snapshot *snapshot = s->scan.snapshot;

	for (; s->end < snapshot->segments.len && has_room(s) && s->losses.len < MOST_FILES;
	     s->end++) {
		scan_segment(&s->scan, snapshot->segments.at[s->end]);
		if (snapshot_live_lines(snapshot, s->scan.segment))
			TRY(s->order->expiry ? expire_segment(s, err) : kill_sources(s, err));
	}
	return 0;
}

static int find_first(struct forget_step *s, const struct extent *extent, struct error *err)
{
	uint32_t id = intern_find(&s->keys, extent_file_key(extent));

	if (id == INTERN_NONE || s->losses.at[id].first <= s->scan.segment->min_time)
		return 0;
	for (uint32_t line = extent->start; line < extent->start + extent->count; line++) {
		uint32_t flags;
		int64_t time;

		if (lineset_has(&s->expiring, line))
			continue;
		TRY(scan_time(&s->scan, line, &time, err));
		if (time == TIME_NONE || time >= s->losses.at[id].first || is_dead(s, line))
			continue;
		TRY(scan_value(&s->scan, COLUMN_FLAGS, line, &flags, err));
		if (!(flags & FLAG_BORROWED_TIME))
			s->losses.at[id].first = time;
	}
	return 0;
}

/*
 * Finds each file's earliest time among the lines that stay. Those that this step takes are not
 * dead yet, so they are worked out again.
 */
static int find_firsts(struct forget_step *s, struct error *err)
{
	const struct snapshot *snapshot = s->scan.snapshot;

	for (size_t i = 0; s->lines && i < snapshot->segments.len; i++) {
		const struct segment *segment = snapshot->segments.at[i];

		scan_segment(&s->scan, segment);
		lineset_none(&s->expiring, segment);
		TRY(i < s->end ? expiry_lines(s->order->expiry, &s->scan, &s->expiring, err) : 0);
		if (segment->min_time == TIME_NONE ||
		    lineset_count(&s->expiring) == snapshot_live_lines(snapshot, segment))
			continue;
		TRY(cancel_check(err));
		TRY(scan_extents(&s->scan, err));
		vec_each(extent, &s->scan.extents)
			TRY(find_first(s, extent, err));
	}
	return 0;
}

static void put_file(struct forget_step *s, struct source *source, struct loss *loss)
{
	struct file_times *times = &loss->record.times;

	times->untimed -= MIN(times->untimed, loss->untimed);
	times->last_untimed &= !loss->tail;
	times->first = loss->first;
	if (loss->first == INT64_MAX)
		times->first = times->last = TIME_NONE;
	writer_put_file(s->writer, source, loss->file, &loss->record);
	writer_put_expired(s->writer, loss->source, loss->file, &loss->expired);
}

static int compare_losses(const void *a, const void *b)
{
	return COMPARE(((const struct loss *)a)->source, ((const struct loss *)b)->source);
}

static int put_losses(struct forget_step *s, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	vec_sort(&s->losses, compare_losses);
	for (size_t i = 0; i < s->losses.len;) {
		TRY(source_get(s->scan.snapshot, s->losses.at[i].source, &source, err));
		for (; i < s->losses.len && s->losses.at[i].source == source.id; i++) {
			source.live_lines -= MIN(source.live_lines, s->losses.at[i].lines);
			if (s->order->expiry)
				put_file(s, &source, &s->losses.at[i]);
		}
		writer_put_source(s->writer, &source, true);
	}
	return 0;
}

/*
 * Forgets the sources' names. That is done with their last lines, so that an unfinished call can be
 * repeated.
 */
static int drop_sources(struct forget_step *s, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	vec_each(id, &s->order->sources.ids) {
		TRY(source_get(s->scan.snapshot, *id, &source, err));
		source.forgotten = true;
		source.live_lines = 0;
		writer_put_source(s->writer, &source, true);
	}
	return 0;
}

static int expire_empty_files(struct forget_step *s, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	vec_each(id, &s->order->expiry->empty_sources.ids) {
		TRY(source_get(s->scan.snapshot, *id, &source, err));
		source.expired = true;
		if (!source.lines)
			writer_put_source(s->writer, &source, true);
	}
	return 0;
}

/* Gives 1 if another step should follow. */
static int take_step(const struct snapshot *snapshot, struct writer *writer,
		     const struct forget_order *order, struct forget_report *report,
		     struct error *err)
{
	AUTO(step_release) struct forget_step s = { order, writer, { snapshot } };

	writer_begin_forgetting(writer);
	TRY(kill_segments(&s, err));
	TRY(order->expiry ? find_firsts(&s, err) : 0);
	TRY(put_losses(&s, err));

	bool done = s.end == snapshot->segments.len;

	if (done)
		TRY(order->expiry ? expire_empty_files(&s, err) : drop_sources(&s, err));
	TRY(writer_commit(writer, err));
	report->lines += s.lines;
	report->unfinished = !done && (!has_room(&s) || !s.lines);
	return !done && !report->unfinished;
}

int forget(struct store *store, struct writer *writer, const struct forget_order *order,
	   struct forget_report *report, struct error *err)
{
	int status;

	do {
		AUTO_DROP struct snapshot *snapshot = NULL;

		TRY(store_snapshot(store, &snapshot, err));
		status = take_step(snapshot, writer, order, report, err);
	} while (status > 0);
	return status;
}
