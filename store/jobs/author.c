#include "jobs/author.h"

#include <sys/stat.h>

#include "db/catalog/origin.h"
#include "db/snapshot/cached.h"
#include "ingest/options.h"

/* An author in one word, so that threads can share it without a lock. The uid is above these. */
enum { IS_KNOWN = 1, IS_SITE = 2, IS_PUBLIC = 4, WAS_READABLE = 8, UID_SHIFT = 32 };

/* A segment's extents. Each one's origin is read when a line of it is first asked about. */
struct segment_authors {
	struct shared shared;
	uint64_t generation; /* of the snapshot, as a file may have another owner in the next */
	uint64_t first_line;
	uint32_t lines, count;
	struct authored {
		uint32_t start, source, file;
		_Atomic uint64_t author;
	} at[];
};

void author_finder_release(struct author_finder *finder)
{
	for (size_t i = 0; i < HELD_SEGMENTS; i++)
		shared_drop(TAKE(finder->held[i]));
}

static uint64_t author_from(const struct origin *origin, bool is_shared)
{
	AUTO_FREE struct read_options *options = options_decode(buf_slice(&origin->options));
	/*
	 * A file of unknown owner counts as it did in format 1, unless that could show it to a
	 * user.
	 */
	bool is_site = origin->is_sites || options->is_trusted ||
		       (origin->uid == OWNER_UNKNOWN && !is_shared);
	/*
	 * Root runs jobs too, so a name such as slurm-5.out is not enough to show one of root's
	 * private files to a job's user.
	 */
	bool is_handed_out = origin->mode & S_IROTH || *origin->path != '/' || options->job ||
			     *options->patterns || options->is_trusted;

	return (uint64_t)origin->uid << UID_SHIFT | IS_KNOWN | (is_site ? IS_SITE : 0) |
	       ((is_site ? is_handed_out : origin->is_public) ? IS_PUBLIC : 0) |
	       (origin->is_public ? WAS_READABLE : 0);
}

static int read_author(const struct snapshot *snapshot, struct authored *extent, struct error *err)
{
	AUTO_SOURCE source = { 0 };
	AUTO_ORIGIN origin = { 0 };
	MTIME_IGNORE;

	TRY(source_get(snapshot, extent->source, &source, err));
	if (extent->file < source.files.len)
		TRY(origin_get(snapshot, &source, extent->file, &origin, err));
	else /* a repair has lost it */
		origin = (struct origin){ xstrdup("/"), .uid = OWNER_UNKNOWN };
	extent->author = author_from(&origin, store_is_shared(snapshot->store));
	return 0;
}

static size_t size_for(size_t extents)
{
	return sizeof(struct segment_authors) + extents * sizeof(struct authored);
}

static int read_extents(const struct snapshot *snapshot, const struct segment *segment,
			struct segment_authors **out, struct error *err)
{
	AUTO_SCAN scan = { snapshot };

	scan_segment(&scan, segment);
	TRY(scan_extents(&scan, err));

	struct segment_authors *all = *out = xcalloc(1, size_for(scan.extents.len));

	shared_init(&all->shared, free);
	all->generation = snapshot->generation;
	all->first_line = segment->id;
	all->lines = segment->lines;
	vec_each(extent, &scan.extents)
		all->at[all->count++] =
			(struct authored){ extent->start, extent->source, extent->file };
	return 0;
}

static int authors_get(const struct snapshot *snapshot, const struct segment *segment,
		       struct segment_authors **out, struct error *err)
{
	const uint64_t name[] = { htole64(CACHED_AUTHORS), segment->id };
	struct slice key = { (const char *)name, sizeof(name) };
	struct cache *cache = store_cache(snapshot->store);
	AUTO_DROP struct segment_authors *all = cache_get(cache, key);

	if (!all || all->generation != snapshot->generation) {
		shared_drop(TAKE(all));
		TRY(read_extents(snapshot, segment, &all, err));
		cache_put(cache, key, all, size_for(all->count));
	}
	*out = TAKE(all);
	return 0;
}

static int hold_segment(struct author_finder *finder, uint64_t line, struct segment_authors **out,
			struct error *err)
{
	const struct snapshot *snapshot = finder->snapshot;

	for (size_t i = 0; i < HELD_SEGMENTS; i++) {
		*out = finder->held[i];
		if (*out && line - (*out)->first_line < (*out)->lines)
			return 0;
	}

	struct segment_authors **slot = &finder->held[finder->loads++ % HELD_SEGMENTS];

	TRY(authors_get(snapshot, snapshot->segments.at[snapshot_find(snapshot, line)], out, err));
	shared_drop(*slot);
	*slot = *out;
	return 0;
}

int author_of(struct author_finder *finder, uint64_t line, struct author *out, struct error *err)
{
	struct segment_authors *all;

	TRY(hold_segment(finder, line, &all, err));

	struct authored *extent = &all->at[partition_point(
		i, all->count - 1, all->at[i + 1].start <= line - all->first_line)];

	if (!extent->author)
		TRY(read_author(finder->snapshot, extent, err));

	uint64_t word = extent->author;

	*out = (struct author){ (uint32_t)(word >> UID_SHIFT),
				word & IS_SITE,
				word & IS_PUBLIC,
				extent->source,
				extent->file,
				word & WAS_READABLE };
	return 0;
}
