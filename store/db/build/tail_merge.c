#include "db/build/tail_merge.h"

#include "db/build/merge.h"
#include "db/snapshot/volume.h"

enum {
	SMALL_LINES = SEGMENT_LINES * 3 / 4,
	SMALL_TEXT = 9 << 20,
	SMALL_STORED = 1 << 20,
	FEWEST_MERGED = 4
};

bool is_small(const struct segment *segment)
{
	return segment->lines <= SMALL_LINES && segment->bytes <= SMALL_TEXT &&
	       segment_stored_bytes(segment) <= SMALL_STORED;
}

/* Leaves the segments as they are, for good. */
static int make_old(const struct merge_plan *plan, struct error *err)
{
	AUTO(changes_release) struct changes changes = { 0 };

	for (size_t i = plan->first; i < plan->end; i++) {
		struct segment segment = segment_descriptor(plan->snapshot->segments.at[i]);

		segment.young = false;
		segment_put(&changes, &segment, S(""));
	}
	return env_commit(plan->snapshot->volume->env, &changes, err);
}

static int merge(const struct merge_plan *plan, bool may_grow, struct error *err)
{
	const struct segment *const *at = plan->snapshot->segments.at;
	AUTO(builder_free_p) struct builder *builder = builder_new();
	AUTO(changes_release) struct changes changes = { 0 };
	struct chunk_writer *merged;
	int status = merge_segments(plan, builder, &merged, err);

	/* Damage must not stop new lines from being stored. */
	if (status == -EIO)
		return make_old(plan, err);
	TRY(status);
	for (size_t i = plan->first + 1; i < plan->end; i++) {
		changes_delete(&changes, SPACE_SEGMENTS, (struct db_key){ at[i]->id });
		changes_delete(&changes, SPACE_CHUNKS, (struct db_key){ at[i]->id });
	}
	merged->segment.id = at[plan->first]->id;
	merged->segment.young = may_grow && is_small(&merged->segment);
	segment_put(&changes, &merged->segment, buf_slice(&merged->value));
	return env_commit(plan->snapshot->volume->env, &changes, err);
}

/*
 * The first segment that has no more lines than all after it. So sizes at least double from the
 * end, few segments are young, and a line is rewritten about ten times at most.
 */
static size_t first_outgrown(const struct merge_plan *plan)
{
	size_t found = plan->end;
	uint64_t after = 0;

	for (size_t i = plan->end; i-- > plan->first;) {
		if (plan->snapshot->segments.at[i]->lines <= after)
			found = i;
		after += plan->snapshot->segments.at[i]->lines;
	}
	return found;
}

/*
 * What a merge replaces stays in the file until its room is used again, so a small store merges
 * little.
 */
static uint64_t most_merged(const struct snapshot *snapshot)
{
	enum { SHARE = 8, LEAST = 128 << 10, ENOUGH = 4 << 20 };
	uint64_t stored = 0;

	for (size_t i = 0; i < snapshot->segments.len && stored / SHARE < ENOUGH; i++)
		stored += segment_stored_bytes(snapshot->segments.at[i]);
	return MAX(stored / SHARE, LEAST);
}

int tail_merge_step(const struct snapshot *snapshot, struct error *err)
{
	const struct segment *const *at = snapshot->segments.at;
	size_t count = snapshot->segments.len;
	struct merge_plan plan = { snapshot, snapshot_first_young(snapshot),
				   .most_stored = most_merged(snapshot) };

	for (plan.end = plan.first; plan.end < count && at[plan.end]->young;)
		plan.end++;
	plan.end = merge_reach(&plan);

	bool may_grow = plan.end == count;

	if (may_grow)
		plan.first = first_outgrown(&plan);
	if (may_grow && plan.end - plan.first < FEWEST_MERGED)
		return 0;
	TRY(plan.end - plan.first > 1 ? merge(&plan, may_grow, err) : make_old(&plan, err));
	return 1;
}
