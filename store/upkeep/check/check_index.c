/* Holds the index of each group of segments against a draft that is made from their text. */
#include "db/index/index_draft.h"
#include "upkeep/check/check_parts.h"

static int check_group(const struct snapshot *snapshot, const struct segment_group *group,
		       struct error *err)
{
	AUTO(index_draft_free_p) struct index_draft *draft = index_draft_new();
	AUTO_SCAN scan = { snapshot };
	size_t end = snapshot_find(snapshot, segment_group_end(group));

	for (size_t i = snapshot_find(snapshot, group->all.id); i < end; i++) {
		scan_segment(&scan, snapshot->segments.at[i]);
		TRY(index_draft_add_segment(draft, &scan, &(struct segment_hashes){ 0 }, err));
	}
	return index_draft_verify(draft, group, err);
}

/* A writer may merge it away while it is read. */
static int is_still_stored(const struct snapshot *snapshot, const struct segment_group *group,
			   struct error *err)
{
	AUTO_DROP struct snapshot *newest = NULL;

	TRY(store_snapshot(snapshot->store, &newest, err));
	vec_each(stored, &newest->groups)
		if (*stored == group)
			return 1;
	return newest->volume != snapshot->volume;
}

int check_index(const struct snapshot *snapshot, struct check_report *report, struct error *err)
{
	vec_each(group, &snapshot->groups) {
		int status = check_group(snapshot, *group, err);
		int counts = status == -EIO ? is_still_stored(snapshot, *group, err) : 1;

		TRY(counts);
		TRY(counts ? check_outcome(report, status, err) : 0);
	}
	return 0;
}
