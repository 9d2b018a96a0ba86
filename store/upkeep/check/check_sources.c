#include <inttypes.h>

#include "db/catalog/origin.h"
#include "upkeep/check/check_parts.h"

/* What the segments say of one source's live lines. */
struct source_census {
	uint64_t lines;
	uint64_t first_line, last_line; /* by the store's numbers */
	uint64_t last_number;
	uint32_t files;
	bool out_of_order;
};

static void count_extent(struct source_census *c, const struct scan *scan,
			 const struct extent *extent)
{
	for (uint32_t i = 0; i < extent->count; i++) {
		if (snapshot_is_dead(scan->snapshot, scan->segment->id, extent->start + i))
			continue;
		c->last_line = scan->segment->id + extent->start + i;
		if (!c->lines++)
			c->first_line = c->last_line;
		c->out_of_order |= extent->number + i <= c->last_number;
		c->last_number = extent->number + i;
		c->files = MAX(c->files, extent->file + 1);
	}
}

/* Gives 0 if a damaged segment, which is reported elsewhere, leaves lines uncounted. */
static int take_census(const struct snapshot *snapshot, struct source_census *of_source,
		       struct error *err)
{
	AUTO_SCAN scan = { snapshot };
	bool complete = true;

	vec_each(segment, &snapshot->segments) {
		scan_segment(&scan, *segment);

		int status = scan_extents(&scan, err);

		if (status != -EIO)
			TRY(status);
		complete &= status >= 0;
		vec_each(extent, &scan.extents)
			count_extent(&of_source[extent->source], &scan, extent);
	}
	return complete;
}

/* A snapshot does not hold the records of sources, so a writer may have changed one since. */
static bool may_be_newer(const struct snapshot *snapshot, const struct source *source)
{
	AUTO_DROP struct snapshot *newest = NULL;

	return source->batch_time >= snapshot->latest_batch &&
	       store_snapshot(snapshot->store, &newest, &(struct error){ 0 }) >= 0 &&
	       newest->generation != snapshot->generation;
}

static int compare_counts(const struct source *source, const struct source_census *c, bool complete,
			  struct error *err)
{
	if (complete ? c->lines != source->live_lines : c->lines > source->live_lines)
		return error_set(err, EIO,
				 "source %s: its record counts %" PRIu64
				 " lines, and the segments hold %" PRIu64,
				 source->name, source->live_lines, c->lines);
	if (c->out_of_order || c->last_number > source->lines)
		return error_set(err, EIO, "source %s: its line numbers are out of order",
				 source->name);
	if (c->lines && (c->first_line < source->first_line || c->last_line > source->last_line ||
			 c->files > source->files.len))
		return error_set(err, EIO, "source %s: it has lines that its record does not cover",
				 source->name);
	return 0;
}

static int find_again(const struct snapshot *snapshot, const struct source *source,
		      struct error *err)
{
	AUTO_SOURCE named = { 0 };
	AUTO_SOURCE identified = { 0 };
	int status = source_named(snapshot, slice_of(source->name), &named, err);

	if (status >= 0)
		status = source_identified(snapshot, source->identity, &identified, err);
	if (status == -ENOENT ||
	    (status >= 0 && (named.id != source->id || identified.id != source->id)))
		return error_set(err, EIO, "source %s: it is not found by its name", source->name);
	return status;
}

static int check_record(const struct snapshot *snapshot, const struct source *source,
			const struct source_census *census, bool complete, struct error *err)
{
	AUTO_ORIGIN origin = { 0 };
	struct source_file file;

	TRY(compare_counts(source, census, complete, err));
	for (uint32_t i = 0; i < source->files.len; i++) {
		TRY(source_file_get(snapshot, source, i, &file, err));
		TRY(origin_get(snapshot, source, i, &origin, err));
	}
	return source->live_lines ? find_again(snapshot, source, err) : 0;
}

static int check_source(const struct snapshot *snapshot, uint32_t id,
			const struct source_census *census, bool complete, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	TRY(source_get(snapshot, id, &source, err));

	int status = check_record(snapshot, &source, census, complete, err);

	return status == -EIO && may_be_newer(snapshot, &source) ? 0 : status;
}

int check_sources(const struct snapshot *snapshot, struct check_report *report, struct error *err)
{
	AUTO_FREE struct source_census *of_source =
		xcalloc(snapshot->source_count, sizeof(*of_source));
	int complete = take_census(snapshot, of_source, err);

	TRY(complete);
	for (uint32_t id = 0; id < snapshot->source_count; id++)
		TRY(check_outcome(report, check_source(snapshot, id, &of_source[id], complete, err),
				  err));
	return 0;
}
