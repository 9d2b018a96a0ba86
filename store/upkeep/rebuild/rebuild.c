#include "upkeep/rebuild/rebuild.h"

#include "base/cancel.h"
#include "db/copy_writer.h"
#include "facts/removal_summary.h"
#include "ingest/options.h"
#include "upkeep/rebuild/rebuilder.h"

static void rebuilder_release(struct rebuilder *r)
{
	if (r->pipeline) {
		deferred_free(TAKE(pipeline_batch(r->pipeline)->deferred));
		pipeline_free(r->pipeline);
	}
	writer_close_p(&r->writer);
	inventory_release(&r->inventory);
	scan_release(&r->text_scan);
	if (r->trial)
		batch_free(r->trial);
}

bool source_is_chosen(const struct rebuilder *r, uint32_t source)
{
	return !r->order->sources || id_list_has(r->order->sources, source);
}

int origin_for_copy(const struct rebuilder *r, const struct source *source, uint32_t index,
		    struct origin *out, struct error *err)
{
	TRY(origin_get(r->snapshot, source, index, out, err));
	if (!source_is_chosen(r, source->id))
		return 0;

	AUTO_FREE struct read_options *stored = options_decode(buf_slice(&out->options));
	AUTO_FREE char *path = origin_pattern_path(out);
	AUTO_BUF had = { 0 };
	AUTO_BUF left = { 0 };

	/* Format 1 did not keep the zone, and the store's own is the likeliest. */
	options_update(
		&had, buf_slice(&out->options),
		&(struct read_options){ .zone = stored->zone ? NULL : r->snapshot->volume->zone },
		path);
	buf_add(&left, buf_slice(out->new_options.len ? &out->new_options : &had));
	out->new_options.len = 0;
	for (const char *const *name = r->order->unset; name && *name; name++)
		options_remove(&left, *name);
	options_update(&out->options, buf_slice(&left), &r->order->options.read, path);
	return !slice_eq(buf_slice(&had), buf_slice(&out->options));
}

/* The pipeline puts the record and origin of a file that has lines. */
static int copy_file(struct rebuilder *r, struct source *source, uint32_t index, struct error *err)
{
	AUTO(expired_release) struct expired expired = { 0 };
	AUTO_ORIGIN origin = { 0 };
	struct source_file file;

	TRY(expired_get(r->snapshot, source->id, index, &expired, err));
	if (expired.lines)
		writer_put_expired(r->writer, source->id, index, &expired);
	if (file_stock_of(&r->inventory, source->id, index)->live_lines)
		return 0;
	TRY(inventory_file_get(&r->inventory, source, index, &file, err));

	int has_new_options = origin_for_copy(r, source, index, &origin, err);

	TRY(has_new_options ? has_new_options
			    : origin_get(r->snapshot, source, index, &origin, err));
	file.tail_line = NO_LINE;
	writer_put_file(r->writer, source, index, &file);
	writer_put_origin(r->writer, source, index, &origin);
	file_keys_put(r->writer, source, &file, &origin, &(struct file_keys){ 0 });
	return 0;
}

/* A forgotten source keeps its id, and nothing else. */
static int copy_source(struct rebuilder *r, uint32_t id, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	TRY(source_get(r->snapshot, id, &source, err));
	source.live_lines = source.first_line = source.last_line = 0;
	source.forgotten |= r->order->extract && !r->inventory.sources.at[id].files_left &&
			    !id_list_has(r->order->extract, id);
	if (source.forgotten) {
		*source.name = *source.identity = *source.format = '\0';
		source.lines = source.files.len = source.tag.len = 0;
	} else {
		copy_index_source(r->writer, &source);
	}
	for (uint32_t index = 0; index < source.files.len; index++)
		TRY(copy_file(r, &source, index, err));
	if (!r->inventory.sources.at[id].files_left)
		writer_put_source(r->writer, &source, false);
	return copy_commit_if_due(r->writer, err);
}

static int replay_all(struct rebuilder *r, struct error *err)
{
	const struct rebuild_steps steps = { load_deferred, stamp_lines, r };
	struct input_progress *progress = &r->report->ingest.progress;
	AUTO_SCAN scan = { r->snapshot };

	r->pipeline = pipeline_new(r->writer, &r->order->options, &steps, &r->report->ingest);
	vec_each(segment, &r->snapshot->segments)
		progress->total += (*segment)->bytes;
	vec_each(segment, &r->snapshot->segments) {
		scan_segment(&scan, *segment);
		TRY(cancel_check(err));
		if (snapshot_live_lines(r->snapshot, *segment))
			TRY(replay_segment(r, &scan, err));
		progress->done += (*segment)->bytes;
	}
	return pipeline_drain(r->pipeline, err);
}

static int finish(struct rebuilder *r, struct error *err)
{
	AUTO_FREE struct removals erased = { 0 };
	const struct copy_ending ending = { &erased, r->report->lines_changed ? r->now : 0,
					    !r->order->sources };

	vec_each(removal, &snapshot_erased(r->snapshot)->list)
		vec_push(&erased.list, *removal);
	if (r->moves_all_mtimes)
		vec_push(&erased.list, (struct removal){ r->now, INT64_MAX });
	TRY(removals_summarise(r->snapshot, true, &erased, err));
	return copy_finish(r->writer, &ending, err);
}

int rebuild_into(const struct snapshot *snapshot, const struct rebuild_order *order,
		 const char *directory, enum env_mode mode, struct rebuild_report *report,
		 struct error *err)
{
	AUTO(rebuilder_release)
	struct rebuilder r = { snapshot,
			       order,
			       report,
			       { snapshot, order->repairs, order->extract != NULL },
			       .text_scan = { snapshot, .salvages = order->repairs },
			       .now = time_after_batch(snapshot->latest_batch) };

	TRY(inventory_take(&r.inventory, err));
	TRY(copy_open(snapshot, directory, mode, &r.writer, err));
	for (uint32_t id = 0; id < snapshot->source_count; id++)
		TRY(copy_source(&r, id, err));
	TRY(replay_all(&r, err));
	return finish(&r, err);
}
