#include "jobs/why/claimed.h"

#include <inttypes.h>

#include "db/table.h"
#include "formats/jobs/claim.h"
#include "query/lineset.h"

struct claimed {
	struct shared shared;
	struct lineset lines;
};

static int mark_claims(struct store *store, const struct segment *segment, struct lineset *lines,
		       struct error *err)
{
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	AUTO(arena_release) struct arena arena = { 0 };
	int found = table_seek(&cursor, store, segment, SECTION_FACTS + FACT_JOB, S(""), err);

	lineset_none(lines, segment);
	for (; found > 0; found = table_next(&cursor, err)) {
		struct wire value = { cursor.value };
		uint64_t last = get_uint(&value);
		struct claim claim;

		if (value.bad || last >= segment->lines ||
		    !claim_decode(buf_slice(&cursor.key), value.in, &arena, &claim))
			return segment_damaged(store, segment, err);
		lineset_add_range(lines, (uint32_t)(last + 1 - MIN(MAX(claim.lines, 1), last + 1)),
				  (uint32_t)last + 1);
	}
	return found;
}

int line_is_claimed(const struct snapshot *snapshot, uint64_t line, struct error *err)
{
	const struct segment *segment = snapshot->segments.at[snapshot_find(snapshot, line)];
	struct cache *cache = store_cache(snapshot->store);
	AUTO_FREE char *key = xprintf("w%" PRIu64, segment->id);
	AUTO_DROP struct claimed *claimed = cache_get(cache, slice_of(key));

	if (!claimed) {
		claimed = NEW(struct claimed);
		shared_init(&claimed->shared, free);
		TRY(mark_claims(snapshot->store, segment, &claimed->lines, err));
		cache_put(cache, slice_of(key), claimed, sizeof(*claimed));
	}
	return lineset_has(&claimed->lines, (uint32_t)(line - segment->id));
}
