/*
 * Puts a stored segment's lines into batches. Those that a reader of records must see are read
 * here, in order; all others are left for the workers to read (load.c).
 */
#include <assert.h>

#include "db/build/tail_merge.h"
#include "ingest/pipeline/add_lines.h"
#include "upkeep/rebuild/rebuilder.h"

/* One extent, and what is known of its file. */
struct extent_replay {
	struct rebuilder *r;
	const struct segment *segment;
	const struct extent *extent;
	struct file_stock *file;
	struct range rest; /* of its lines */
};

static uint64_t bytes_of(const struct segment *segment, uint32_t lines)
{
	return segment->bytes * lines / segment->lines;
}

static int submit(struct rebuilder *r, struct error *err)
{
	const struct batch *batch = pipeline_batch(r->pipeline);

	return batch->count ? pipeline_submit(r->pipeline, batch->text.len, err) : 0;
}

static struct deferred_lines *deferred_of(struct batch *batch)
{
	if (!batch->deferred)
		batch->deferred = NEW(struct deferred_lines);
	return batch->deferred;
}

static void defer(struct extent_replay *p, struct range run)
{
	struct batch *batch = pipeline_batch(p->r->pipeline);
	struct feed *feed = p->file->feed;
	uint64_t last = p->segment->id + run.end - 1;
	struct file_part *part = batch_part(
		batch, feed, p->extent->number + run.start - p->extent->start, &feed->stored_reach);

	vec_push(&deferred_of(batch)->runs,
		 (struct deferred_run){ p->segment, run, batch->count, feed->is_kept,
					p->extent->source == p->r->snapshot->source_count });
	part->count += run.end - run.start;
	part->ends_in_tail = last == p->file->tail_line;
	part->last = last == p->file->last_line;
	batch->count += run.end - run.start;
	batch->deferred_bytes += bytes_of(p->segment, run.end - run.start);
	p->file->next_line = last + 1;
}

/* How many more of the segment's lines the batch has room for. */
static uint32_t room_for(const struct extent_replay *p)
{
	const struct batch *batch = pipeline_batch(p->r->pipeline);
	size_t limit = pipeline_batch_bytes(p->r->pipeline);
	uint64_t bytes = limit - MIN(limit, batch->text.len + batch->deferred_bytes);

	return (uint32_t)MIN(SEGMENT_LINES - batch->count,
			     bytes * p->segment->lines / MAX(p->segment->bytes, 1));
}

static uint64_t count_live(const struct extent_replay *p)
{
	uint64_t live = 0;

	for (struct range rest = p->rest, run;
	     snapshot_next_live(p->r->snapshot, p->segment, &rest, &run);)
		live += run.end - run.start;
	return live;
}

/* Kept facts may cover several lines of an extent, so it stays in one batch. */
static int replay_kept(struct extent_replay *p, struct error *err)
{
	const struct deferred_lines *deferred = pipeline_batch(p->r->pipeline)->deferred;

	if (count_live(p) > room_for(p) && !(deferred && deferred->whole))
		TRY(submit(p->r, err));
	for (struct range run; snapshot_next_live(p->r->snapshot, p->segment, &p->rest, &run);)
		defer(p, run);
	return 0;
}

static int replay_log(struct extent_replay *p, struct error *err)
{
	for (struct range run; snapshot_next_live(p->r->snapshot, p->segment, &p->rest, &run);) {
		if (!room_for(p))
			TRY(submit(p->r, err));
		p->rest.start = run.end = MIN(run.end, run.start + MAX(room_for(p), 1));
		defer(p, run);
	}
	return 0;
}

struct record_supply {
	struct file_cursor cursor;
	const struct file_stock *file;
	uint64_t wanted, supplied;
	VEC(uint64_t) ahead; /* the cursor's place after each line past those that are wanted */
};

static int supply_line(void *context, struct buf *text, struct supplied_line *out,
		       struct error *err)
{
	struct record_supply *s = context;

	TRY(file_cursor_next(&s->cursor, text, &out->was, &out->number, err));
	out->is_last = !file_cursor_has_more(&s->cursor);
	out->is_tail = s->cursor.from - 1 == s->file->tail_line;
	if (++s->supplied > s->wanted)
		vec_push(&s->ahead, s->cursor.from);
	return 0;
}

static int replay_records(struct extent_replay *p, struct error *err)
{
	struct rebuilder *r = p->r;
	const struct extent *extent = p->extent;
	struct record_supply s = { { &r->inventory, &r->text_scan, extent->source, extent->file,
				     p->segment->id + p->rest.start },
				   p->file,
				   count_live(p) };
	struct feed *feed = p->file->feed;
	const struct line_supply supply = { supply_line, &s, feed->stored_reach,
					    feed->read_lines ? S("")
							     : buf_slice(&feed->origin.header) };
	uint64_t taken;
	int status = feed_add_lines(r->pipeline, feed, &supply, s.wanted, &taken, err);

	feed->read_lines += taken;
	p->file->next_line =
		taken > s.wanted ? s.ahead.at[taken - s.wanted - 1] : p->segment->id + p->rest.end;
	vec_release(&s.ahead);
	/* Lines that came later have passed those of other files, to stay with their record. */
	if (taken > s.wanted &&
	    p->file->next_line != p->segment->id + p->rest.end + (taken - s.wanted))
		r->moves_all_mtimes = true;
	if (s.cursor.stamp_was_lost)
		r->moves_all_mtimes = true;
	return status;
}

static int replay_extent(struct rebuilder *r, const struct segment *segment,
			 const struct extent *extent, struct error *err)
{
	struct source_stock *source = &r->inventory.sources.at[extent->source];
	struct file_stock *file = file_stock_of(&r->inventory, extent->source, extent->file);
	uint64_t first = MAX(segment->id + extent->start, file->next_line);
	struct extent_replay p = { r,
				   segment,
				   extent,
				   file,
				   { (uint32_t)(first - segment->id),
				     extent->start + extent->count } };

	if (!file->live_lines || first > file->last_line || first >= segment->id + p.rest.end)
		return 0;
	TRY(file->feed ? 0 : choose_feed(r, extent->source, extent->file, err));
	assert(file->feed);
	if (file->feed->is_kept)
		TRY(replay_kept(&p, err));
	else
		TRY(file->feed->plan.recorder ? replay_records(&p, err) : replay_log(&p, err));
	if (file->next_line <= file->last_line)
		return 0;
	shared_drop(TAKE(file->feed));
	if (!--source->files_left)
		shared_drop(TAKE(source->target));
	return 0;
}

/* Whether the segment would be built just as it is. */
static bool can_be_copied(const struct rebuilder *r, const struct scan *scan)
{
	if (r->order->repairs || is_small(scan->segment) ||
	    scan->segment->encoder != ENCODER_REVISION ||
	    snapshot_live_lines(r->snapshot, scan->segment) < scan->segment->lines)
		return false;
	vec_each(extent, &scan->extents)
		if (source_is_chosen(r, extent->source))
			return false;
	return true;
}

int replay_segment(struct rebuilder *r, struct scan *scan, struct error *err)
{
	TRY(inventory_extents(&r->inventory, scan, err));

	bool is_copied = can_be_copied(r, scan);

	if (is_copied) {
		TRY(submit(r, err));
		deferred_of(pipeline_batch(r->pipeline))->whole = scan->segment;
	}
	vec_each(extent, &scan->extents)
		TRY(replay_extent(r, scan->segment, extent, err));
	return is_copied ? submit(r, err) : 0;
}
