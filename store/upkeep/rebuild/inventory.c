#include "upkeep/rebuild/inventory.h"

#include "base/cancel.h"

void inventory_release(struct inventory *inventory)
{
	vec_each(file, &inventory->files)
		shared_drop(file->feed);
	vec_each(source, &inventory->sources)
		shared_drop(source->target);
	vec_release(&inventory->sources);
	vec_release(&inventory->files);
	vec_release(&inventory->places);
	free(inventory->times);
}

int inventory_extents(const struct inventory *inventory, struct scan *scan, struct error *err)
{
	const struct segment *segment = scan->segment;
	int status = scan_extents(scan, err);

	vec_each(extent, &scan->extents) {
		const struct source_stock *source = &inventory->sources.at[extent->source];

		if (extent->source < scan->snapshot->source_count &&
		    extent->file >= source[1].first_file - source->first_file)
			status = segment_damaged(scan->snapshot->store, segment, err);
	}
	if (status != -EIO || !inventory->repairs)
		return status;
	scan->extents.len = 0;
	vec_push(&scan->extents, (struct extent){ 0, segment->lines, scan->snapshot->source_count,
						  0, segment->id + 1 });
	return 0;
}

static void add_source(struct inventory *inventory, size_t files)
{
	vec_push(&inventory->sources, (struct source_stock){ (uint32_t)inventory->files.len });
	while (files--)
		vec_push(&inventory->files, (struct file_stock){ 0 });
}

static int count_extent(struct inventory *inventory, size_t index, struct scan *scan,
			const struct extent *extent, struct error *err)
{
	const struct segment *segment = inventory->snapshot->segments.at[index];
	struct file_stock *file = file_stock_of(inventory, extent->source, extent->file);
	struct range rest = { extent->start, extent->start + extent->count };

	for (struct range run; snapshot_next_live(inventory->snapshot, segment, &rest, &run);) {
		if (!file->live_lines || file->last_line < segment->id)
			vec_push(&inventory->places,
				 (struct file_in_segment){ (uint32_t)(file - inventory->files.at),
							   (uint32_t)index });
		if (!file->live_lines) {
			file->next_line = segment->id + run.start;
			inventory->sources.at[extent->source].files_left++;
		}
		file->live_lines += run.end - run.start;
		file->last_line = segment->id + run.end - 1;
		if (inventory->times)
			TRY(line_times_add(&inventory->times[file - inventory->files.at], scan, run,
					   err));
	}
	return 0;
}

static int compare_places(const void *left, const void *right)
{
	const struct file_in_segment *a = left, *b = right;

	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->segment, b->segment);
}

int inventory_take(struct inventory *inventory, struct error *err)
{
	const struct snapshot *snapshot = inventory->snapshot;
	AUTO_SCAN scan = { snapshot };
	AUTO_SOURCE source = { 0 };

	for (uint32_t id = 0; id < snapshot->source_count; id++) {
		TRY(source_get(snapshot, id, &source, err));
		add_source(inventory, source.files.len);
	}
	add_source(inventory, 1);
	if (inventory->is_extract)
		inventory->times = xcalloc(inventory->files.len, sizeof(*inventory->times));
	for (size_t i = 0; i < snapshot->segments.len; i++) {
		if (!snapshot_live_lines(snapshot, snapshot->segments.at[i]))
			continue;
		TRY(cancel_check(err));
		scan_segment(&scan, snapshot->segments.at[i]);
		TRY(inventory_extents(inventory, &scan, err));
		vec_each(extent, &scan.extents)
			TRY(count_extent(inventory, i, &scan, extent, err));
	}
	vec_sort(&inventory->places, compare_places);
	return 0;
}

int inventory_file_get(const struct inventory *inventory, const struct source *source,
		       uint32_t index, struct source_file *out, struct error *err)
{
	TRY(source_file_get(inventory->snapshot, source, index, out, err));
	if (!inventory->times)
		return 0;

	const struct line_times *times =
		&inventory->times[inventory->sources.at[source->id].first_file + index];

	out->times.untimed = times->untimed;
	out->times.first = times->timed ? times->first : TIME_NONE;
	out->times.last = times->timed ? times->last : TIME_NONE;
	return 0;
}

/* Turns to the first segment that has lines of the file from c->from on. */
static int enter_segment(struct file_cursor *c, struct error *err)
{
	const struct inventory *inventory = c->inventory;
	const struct snapshot *snapshot = inventory->snapshot;
	struct file_in_segment wanted = { inventory->sources.at[c->source].first_file + c->file,
					  (uint32_t)snapshot_find(snapshot, c->from) };
	size_t at = partition_point(i, inventory->places.len,
				    compare_places(&inventory->places.at[i], &wanted) < 0);
	const struct segment *segment = snapshot->segments.at[inventory->places.at[at].segment];

	if (c->scan->segment != segment || !c->scan->extents.len) {
		scan_segment(c->scan, segment);
		TRY(inventory_extents(inventory, c->scan, err));
	}
	c->from = MAX(c->from, segment->id);
	return scan_extent_of(c->scan, (uint32_t)(c->from - segment->id), &c->extent, err);
}

int file_cursor_next(struct file_cursor *c, struct buf *text, struct stored_line *was,
		     uint64_t *number, struct error *err)
{
	struct scan *scan = c->scan;

	for (;; c->extent = c->extent < vec_last(&scan->extents) ? c->extent + 1 : NULL) {
		TRY(c->extent ? 0 : enter_segment(c, err));

		const struct extent *e = c->extent;
		struct range rest = { (uint32_t)(c->from - scan->segment->id),
				      e->start + e->count };
		struct range run;

		if (e->source == c->source && e->file == c->file &&
		    snapshot_next_live(scan->snapshot, scan->segment, &rest, &run)) {
			int status = scan_stored_line(scan, run.start, text, was, err);

			*number = e->number + run.start - e->start;
			c->from = scan->segment->id + run.start + 1;
			c->stamp_was_lost |= status > 0;
			return status;
		}
		c->from = scan->segment->id + e->start + e->count;
	}
}
