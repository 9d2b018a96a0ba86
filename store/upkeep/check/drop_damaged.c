#include <time.h>

#include "db/snapshot/volume.h"
#include "upkeep/check/verify.h"

static int count_live(struct snapshot *snapshot, struct error *err)
{
	AUTO_SCAN scan = { snapshot };

	snapshot->recounted = xcalloc(snapshot->source_count, sizeof(*snapshot->recounted));
	vec_each(segment, &snapshot->segments) {
		if (!snapshot_live_lines(snapshot, *segment))
			continue;
		scan_segment(&scan, *segment);

		int status = scan_extents(&scan, err);

		if (status != -EIO) /* or its lines will get a source of their own */
			TRY(status);
		vec_each(extent, &scan.extents)
			for (uint32_t i = 0; i < extent->count; i++)
				snapshot->recounted[extent->source] += !snapshot_is_dead(
					snapshot, (*segment)->id, extent->start + i);
	}
	return 0;
}

int store_drop_damaged(struct store *store, const struct dead_range *lost, size_t count,
		       struct error *err)
{
	struct snapshot *snapshot = store->newest;
	int64_t now = time(NULL);
	const struct dead_lines *dead =
		dead_with(snapshot->dead, lost, count, (uint32_t)MAX(now, snapshot->latest_batch));

	shared_drop(snapshot->dead);
	snapshot->dead = dead;
	cache_clear(store->cache);
	return count_live(snapshot, err);
}
