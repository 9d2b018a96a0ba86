#include "db/snapshot/snapshot.h"

#include "db/snapshot/volume.h"

static void snapshot_free(void *object)
{
	struct snapshot *snapshot = object;

	shared_drop(snapshot->last);
	vec_release(&snapshot->segments);
	vec_each(group, &snapshot->groups)
		shared_drop(*group);
	vec_release(&snapshot->groups);
	shared_drop(snapshot->dead);
	shared_drop(snapshot->hosts);
	shared_drop(snapshot->volume);
	shared_drop(snapshot->lookups);
	free(snapshot);
}

static void hosts_free(void *object)
{
	intern_release(&((struct hosts *)object)->names);
	trigrams_release(&((struct hosts *)object)->sketches);
	free(object);
}

struct snapshot *snapshot_new(struct store *store)
{
	struct snapshot *snapshot = NEW(struct snapshot);

	shared_init(&snapshot->shared, snapshot_free);
	snapshot->store = store;
	snapshot->generation = store->newest ? store->newest->generation + 1 : 1;
	return snapshot;
}

struct hosts *hosts_new(void)
{
	struct hosts *hosts = NEW(struct hosts);

	shared_init(&hosts->shared, hosts_free);
	intern(&hosts->names, S(""));
	return hosts;
}

void hosts_finish(struct hosts *hosts)
{
	buf_room(&hosts->names.text, TEXT_SLACK);
	trigrams_start(&hosts->sketches,
		       (intern_count(&hosts->names) + HOST_GROUP - 1) / HOST_GROUP);
	for (size_t group = 0; group < hosts->sketches.count; group++)
		trigrams_set(&hosts->sketches, group, host_group(hosts, group));
}

size_t snapshot_find(const struct snapshot *snapshot, uint64_t line)
{
	const struct segment *const *at = snapshot->segments.at;

	return partition_point(i, snapshot->segments.len, at[i]->id + at[i]->lines <= line);
}

size_t snapshot_first_uncovered(const struct snapshot *snapshot)
{
	return snapshot->groups.len
		       ? snapshot_find(snapshot, segment_group_end(*vec_last(&snapshot->groups)))
		       : 0;
}

size_t snapshot_first_young(const struct snapshot *snapshot)
{
	size_t first = snapshot_first_uncovered(snapshot);

	while (first < snapshot->segments.len && !snapshot->segments.at[first]->young)
		first++;
	return first;
}

size_t snapshot_next_covered(const struct snapshot *snapshot, size_t position)
{
	const struct segment_group *const *groups = snapshot->groups.at;
	uint64_t line = snapshot->segments.at[position]->id;
	size_t group =
		partition_point(i, snapshot->groups.len, segment_group_end(groups[i]) <= line);

	return group < snapshot->groups.len
		       ? MAX(position, snapshot_find(snapshot, groups[group]->all.id))
		       : snapshot->segments.len;
}

size_t snapshot_common(const struct snapshot *old, const struct snapshot *new)
{
	size_t most = MIN(old->segments.len, new->segments.len);

	if (old->generation > new->generation || old->dead != new->dead)
		return 0;
	return partition_point(i, most, old->segments.at[i] == new->segments.at[i]);
}
