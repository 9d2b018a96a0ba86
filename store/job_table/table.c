#include "job_table/table.h"

#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "db/derived.h"
#include "db/segment/line_stamps.h"
#include "db/snapshot/cached.h"
#include "job_table/saved.h"
#include "job_table/update.h"

/* Readers catch up with fewer new lines than this in some milliseconds. */
enum { WORTH_SAVING = 2048 };

static void job_table_free(void *object)
{
	struct job_table *table = object;

	vec_each(page, &table->pages)
		shared_drop(*page);
	vec_release(&table->pages);
	free(table);
}

struct job_table *job_table_new(enum table_depth depth)
{
	struct job_table *table = NEW(struct job_table);

	shared_init(&table->shared, job_table_free);
	table->depth = depth;
	table->latest_time = TIME_NONE;
	return table;
}

void job_table_add(struct job_table *table, const struct job_page *page)
{
	vec_push(&table->pages, page);
	table->latest_time = MAX(table->latest_time, page->times.last);
	table->batch_time = MAX(table->batch_time, page->batch_time);
}

/* That of the snapshot's first so many lines. A rebuild, or another store's, gives another. */
static int history_of(const struct snapshot *snapshot, uint64_t lines, uint64_t *out,
		      struct error *err)
{
	size_t last = lines ? snapshot_find(snapshot, lines - 1) : snapshot->segments.len;
	struct line_stamp stamp = { 0 };

	if (last < snapshot->segments.len && snapshot->segments.at[last]->id < lines)
		TRY(line_stamp_get(snapshot->store, snapshot->segments.at[last],
				   (uint32_t)(lines - 1 - snapshot->segments.at[last]->id), &stamp,
				   err));

	const int64_t parts[] = { (int64_t)stamp.serial, stamp.batch_time, snapshot->created,
				  snapshot->reread_time };

	*out = slice_hash((struct slice){ (const char *)parts, sizeof(parts) }, lines);
	return 0;
}

static bool is_current(const struct job_table *table, const struct snapshot *snapshot)
{
	return table->stamp.lines == snapshot->lines && table->stamp.kills == snapshot->dead->kills;
}

static bool is_ahead(const struct job_table *table, const struct snapshot *snapshot)
{
	return table->stamp.lines > snapshot->lines || table->stamp.kills > snapshot->dead->kills;
}

/* Drops the saved table unless it is one of this store as it was up to the snapshot. */
static int load_saved(const struct snapshot *snapshot, struct job_table **out, struct error *err)
{
	AUTO_DROP struct job_table *saved = saved_table_load(snapshot);
	uint64_t history;

	if (!saved || is_ahead(saved, snapshot))
		return 0;
	TRY(history_of(snapshot, saved->stamp.lines, &history, err));
	if (history == saved->stamp.history)
		*out = TAKE(saved);
	return 0;
}

/* The table that is nearest to the snapshot, held for the caller, or NULL. */
static int find_base(const struct snapshot *snapshot, enum table_depth depth,
		     struct job_table **out, struct error *err)
{
	AUTO_DROP struct job_table *kept = derived_get(snapshot, WITH_CAUSES);
	AUTO_DROP struct job_table *other = NULL;

	if (!kept || !is_current(kept, snapshot))
		TRY(load_saved(snapshot, &other, err));
	if (!other && depth == RECORDS_ONLY)
		other = derived_get(snapshot, RECORDS_ONLY);
	if (other && (!kept || (other->stamp.lines >= kept->stamp.lines &&
				other->stamp.kills >= kept->stamp.kills)))
		*out = TAKE(other);
	else
		*out = TAKE(kept);
	return 0;
}

/* A request that began earlier may come after one with a later snapshot, and then goes back. */
static int catch_up(const struct snapshot *snapshot, const struct job_table *base,
		    enum table_depth depth, struct job_table **out, struct error *err)
{
	AUTO_DROP struct snapshot *later = NULL;
	AUTO_FREE struct job_number_ranges touched = { 0 };
	AUTO_DROP struct job_table *table = NULL;
	struct table_stamp stamp = { snapshot->lines, snapshot->dead->kills,
				     snapshot->latest_batch };
	int few = 0;

	if (base && is_ahead(base, snapshot))
		TRY(store_snapshot(snapshot->store, &later, err));
	if (later)
		few = later->volume == snapshot->volume
			      ? jobs_touched(later, base, &stamp, &touched, err)
			      : 0;
	else if (base)
		few = jobs_touched(snapshot, base, &base->stamp, &touched, err);
	TRY(few);
	TRY(few ? job_table_update(snapshot, base, &touched, &table, err)
		: job_table_make(snapshot, depth, &table, err));
	TRY(history_of(snapshot, stamp.lines, &stamp.history, err));
	table->stamp = stamp;
	if (!later)
		derived_keep(snapshot, table->depth, table);
	*out = TAKE(table);
	return 0;
}

/* 1 and the table, or 0 if it `needs_base` and there is none. */
static int get_table(const struct snapshot *snapshot, enum table_depth depth, bool needs_base,
		     struct job_table **out, struct error *err)
{
	MTIME_IGNORE;
	AUTO_CACHED place =
		cached_in(snapshot, CACHED_JOB_TABLE, depth == WITH_CAUSES ? "causes" : "");
	AUTO_DROP struct job_table *base = cached_get(&place);
	AUTO(derived_unlock) pthread_mutex_t *making = NULL;

	if (!base)
		TRY(find_base(snapshot, depth, &base, err));
	if (!base && needs_base)
		return 0;
	if (!base || !is_current(base, snapshot)) {
		/* Whoever had the lock before may have done the work. */
		TRY(derived_lock(snapshot, base ? base->depth : depth, &making, err));
		shared_drop(TAKE(base));
		TRY(find_base(snapshot, depth, &base, err));
	}
	if (base && is_current(base, snapshot))
		*out = TAKE(base);
	else
		TRY(catch_up(snapshot, base, depth, out, err));
	cached_put(&place, *out, sizeof(**out) + (*out)->pages.len * sizeof(struct job_page));
	return 1;
}

int job_table_get(const struct snapshot *snapshot, enum table_depth depth, struct job_table **out,
		  struct error *err)
{
	TRY(get_table(snapshot, depth, false, out, err));
	return 0;
}

int job_table_if_at_hand(const struct snapshot *snapshot, struct job_table **out, struct error *err)
{
	return get_table(snapshot, RECORDS_ONLY, true, out, err);
}

/* How many lines have come since, in the segments that name jobs or, if it has any, in all. */
static uint64_t lines_since(const struct snapshot *snapshot, const struct job_table *saved)
{
	uint64_t lines = 0;

	if (saved)
		return saved->stamp.kills == snapshot->dead->kills
			       ? snapshot->lines - saved->stamp.lines
			       : UINT64_MAX;
	vec_each(segment, &snapshot->segments)
		lines += segment_may_name_jobs(*segment) ? (*segment)->lines : 0;
	return lines;
}

void job_table_save(struct store *store)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_DROP struct job_table *saved = NULL;
	AUTO_DROP struct job_table *table = NULL;
	struct error ignored;

	if (store_snapshot(store, &snapshot, &ignored) < 0 ||
	    load_saved(snapshot, &saved, &ignored) < 0 ||
	    lines_since(snapshot, saved) < WORTH_SAVING)
		return;

	int status = job_table_get(snapshot, WITH_CAUSES, &table, &ignored);

	if (status >= 0)
		status = saved_table_store(snapshot, table, &ignored);
	if (status == -EIO) /* the old one may be what is damaged */
		derived_file_remove(snapshot);
}
