#include "query/removal_mtime.h"

#include "db/snapshot/cached.h"
#include "facts/removal_summary.h"

struct deaths {
	struct shared shared;
	const struct dead_lines *dead; /* what they were made from */
	struct removals removals;
};

static void deaths_free(void *object)
{
	struct deaths *deaths = object;

	shared_drop(deaths->dead);
	vec_release(&deaths->removals.list);
	free(deaths);
}

static void note_latest(const struct removals *removals, const struct removal_scope *scope)
{
	mtime_note_batch(removals_latest(removals, scope ? scope : &(struct removal_scope){ 0 }));
}

void mtime_note_erasures(const struct snapshot *snapshot, const struct removal_scope *scope)
{
	mtime_note_batch(snapshot->created);
	note_latest(snapshot_erased(snapshot), scope);
}

static int deaths_get(const struct snapshot *snapshot, struct deaths **out, struct error *err)
{
	AUTO_CACHED place = cached_at(snapshot->store, CACHED_REMOVALS, "latest");
	AUTO_DROP struct deaths *deaths = cached_get(&place);
	MTIME_IGNORE;

	if (!deaths || deaths->dead != snapshot->dead) {
		shared_drop(deaths);
		deaths = NEW(struct deaths);
		shared_init(&deaths->shared, deaths_free);
		deaths->dead = shared_hold(snapshot->dead);
		TRY(removals_summarise(snapshot, false, &deaths->removals, err));
		cached_put(&place, deaths,
			   snapshot->dead->ranges.cap * sizeof(struct dead_range) +
				   deaths->removals.list.cap * sizeof(struct removal));
	}
	*out = TAKE(deaths);
	return 0;
}

int mtime_note_removals(const struct snapshot *snapshot, const struct removal_scope *scope,
			struct error *err)
{
	AUTO_DROP struct deaths *deaths = NULL;

	mtime_note_erasures(snapshot, scope);
	mtime_note_batch(snapshot->reread_time); /* a rebuild may have removed facts too */
	if (!snapshot->dead->lines)
		return 0;
	TRY(deaths_get(snapshot, &deaths, err));
	note_latest(&deaths->removals, scope);
	return 0;
}
