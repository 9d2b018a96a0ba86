/* The lines that were replaced, withdrawn or forgotten, until compaction drops them. */
#include <time.h>

#include "base/wire.h"
#include "db/codec/pack.h"
#include "db/snapshot/volume.h"

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct dead_range *)a)->first,
		       ((const struct dead_range *)b)->first);
}

/* Sorts, and leaves each line in one range. */
static void tidy(struct dead_lines *dead)
{
	size_t kept = 0;
	uint64_t done = 0;

	vec_sort(&dead->ranges, compare_ranges);
	dead->lines = 0;
	vec_each(range, &dead->ranges) {
		uint64_t first = MAX(range->first, done);

		if (first >= dead_end(range))
			continue;
		done = dead_end(range);
		dead->lines += done - first;
		range->first = first;
		range->count = (uint32_t)(done - first);
		dead->ranges.at[kept++] = *range;
	}
	dead->ranges.len = kept;
}

void dead_put(struct changes *changes, uint64_t number, struct dead_lines *kill)
{
	AUTO_BUF plain = { 0 };
	AUTO_BUF value = { 0 };
	uint64_t done = 0;

	tidy(kill);
	put_uint(&plain, kill->ranges.at[0].batch_time);
	put_uint(&plain, kill->ranges.at[0].forgotten);
	vec_each(range, &kill->ranges) {
		put_uint(&plain, range->first - done);
		put_uint(&plain, range->count);
		done = dead_end(range);
	}
	pack_put(&value, buf_slice(&plain), false);
	changes_put(changes, SPACE_DEAD, (struct db_key){ number }, buf_slice(&value));
}

static int load_kill(struct txn *txn, uint64_t lines, struct dead_lines *dead, struct error *err)
{
	AUTO_BUF plain = { 0 };
	struct wire value = { 0 };

	TRY(txn_get(txn, SPACE_DEAD, (struct db_key){ dead->kills++ }, &value.in, err));
	pack_get(&value, &plain);

	struct wire in = { buf_slice(&plain), value.bad };
	struct dead_range range = { .batch_time = (uint32_t)get_uint(&in) };

	range.forgotten = get_uint(&in) != 0;
	while (in.in.len && !in.bad) {
		range.first = dead_end(&range) + get_uint(&in);
		range.count = (uint32_t)get_uint(&in);
		in.bad |= range.first > lines || range.count > lines - range.first;
		vec_push(&dead->ranges, range);
	}
	return in.bad ? env_damaged(txn->env, "the list of removed lines", err) : 0;
}

static void dead_free(void *object)
{
	vec_release(&((struct dead_lines *)object)->ranges);
	free(object);
}

struct dead_lines *dead_new(void)
{
	struct dead_lines *dead = NEW(struct dead_lines);

	shared_init(&dead->shared, dead_free);
	return dead;
}

int dead_load(struct txn *txn, const struct state *state, const struct dead_lines *earlier,
	      const struct dead_lines **out, struct error *err)
{
	if (earlier && earlier->kills == state->kills) {
		*out = shared_hold(earlier);
		return 0;
	}

	AUTO_DROP struct dead_lines *dead = dead_new();

	if (earlier) {
		dead->kills = earlier->kills;
		vec_each(range, &earlier->ranges)
			vec_push(&dead->ranges, *range);
	}
	while (dead->kills < state->kills)
		TRY(load_kill(txn, state->lines, dead, err));
	tidy(dead);
	*out = TAKE(dead);
	return 0;
}

/* Gives the snapshot a list of its own to add to, which must then be tidied. */
static struct dead_lines *own_dead(struct snapshot *snapshot)
{
	struct dead_lines *dead = dead_new();

	dead->kills = snapshot->dead->kills + 1;
	vec_each(range, &snapshot->dead->ranges)
		vec_push(&dead->ranges, *range);
	shared_drop(snapshot->dead);
	snapshot->dead = dead;
	return dead;
}

/* The first range that ends after the line. */
static size_t range_at(const struct dead_lines *dead, uint64_t line)
{
	return partition_point(i, dead->ranges.len, dead_end(&dead->ranges.at[i]) <= line);
}

const struct dead_range *snapshot_dead(const struct snapshot *snapshot,
				       const struct segment *segment, size_t *count)
{
	const struct dead_lines *dead = snapshot->dead;
	size_t first = range_at(dead, segment->id);

	*count = partition_point(i, dead->ranges.len,
				 dead->ranges.at[i].first < segment->id + segment->lines) -
		 first;
	return *count ? dead->ranges.at + first : NULL;
}

const struct dead_range *snapshot_dead_at(const struct snapshot *snapshot, uint64_t line)
{
	const struct dead_lines *dead = snapshot->dead;
	size_t i = range_at(dead, line);

	return i < dead->ranges.len && dead->ranges.at[i].first <= line ? &dead->ranges.at[i]
									: NULL;
}

int64_t snapshot_death(const struct snapshot *snapshot, uint64_t line)
{
	const struct dead_range *range = snapshot_dead_at(snapshot, line);

	return range ? range->batch_time : 0;
}

uint32_t snapshot_live_lines(const struct snapshot *snapshot, const struct segment *segment)
{
	size_t count;
	const struct dead_range *dead = snapshot_dead(snapshot, segment, &count);
	uint32_t live = segment->lines;

	for (size_t i = 0; i < count; i++) {
		struct range range = dead_within(&dead[i], segment);

		live -= range.end - range.start;
	}
	return live;
}

bool snapshot_next_live(const struct snapshot *snapshot, const struct segment *segment,
			struct range *rest, struct range *run)
{
	const struct dead_lines *dead = snapshot->dead;
	size_t i = range_at(dead, segment->id + rest->start);

	for (; rest->start < rest->end && i < dead->ranges.len &&
	       dead->ranges.at[i].first <= segment->id + rest->start;
	     i++)
		rest->start = dead_within(&dead->ranges.at[i], segment).end;
	if (rest->start >= rest->end)
		return false;
	*run = *rest;
	if (i < dead->ranges.len)
		run->end = (uint32_t)MIN(rest->end, dead->ranges.at[i].first - segment->id);
	rest->start = run->end;
	return true;
}

void store_drop_lines(struct store *store, const struct dead_range *lost, size_t count)
{
	struct dead_lines *dead = own_dead(store->newest);
	int64_t now = time(NULL);
	uint32_t batch_time = (uint32_t)MAX(now, store->newest->latest_batch);

	for (size_t i = 0; i < count; i++)
		vec_push(&dead->ranges,
			 (struct dead_range){ lost[i].first, lost[i].count, true, batch_time });
	tidy(dead);
	cache_clear(store->cache);
}

void snapshot_hide_lines(struct snapshot *snapshot, const struct dead_range *hidden, size_t count)
{
	if (!count)
		return;

	struct dead_lines *dead = own_dead(snapshot);

	for (size_t i = 0; i < count; i++)
		vec_push(&dead->ranges, hidden[i]);
	tidy(dead);
}
