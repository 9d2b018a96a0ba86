#include "query/removal_mtime.h"

#include "db/cached.h"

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

int latest_removal(const struct snapshot *snapshot, const struct basis *basis, int64_t *out,
		   struct error *err)
{
	AUTO_CACHED place = cached_at(snapshot->store, CACHED_REMOVALS, "latest");

	*out = latest_erasure(snapshot, basis);
	if (!snapshot->dead->lines)
		return 0;

	AUTO_DROP struct deaths *deaths = cached_get(&place);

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
	*out = MAX(*out, removals_latest(&deaths->removals, basis));
	return 0;
}
