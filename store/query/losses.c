#include "query/losses.h"

#include "base/cancel.h"
#include "db/cached.h"
#include "db/scan.h"

/* One for each batch that removed lines. */
struct removals {
	struct shared shared;
	const struct dead_lines *dead; /* what they were made from */
	VEC(struct erased) list;
};

static void removals_free(void *object)
{
	struct removals *removals = object;

	shared_drop(removals->dead);
	vec_release(&removals->list);
	free(removals);
}

static struct erased *removal_at(struct removals *removals, int64_t batch_time)
{
	vec_each(removal, &removals->list)
		if (removal->batch_time == batch_time)
			return removal;
	vec_push(&removals->list, (struct erased){ batch_time });
	return vec_last(&removals->list);
}

static int add_times(struct scan *scan, struct range lines, int64_t *until, struct error *err)
{
	const struct segment *segment = scan->segment;
	int64_t latest = segment->untimed ? INT64_MAX : segment->max_time;
	uint32_t seconds;

	if (lines.end - lines.start == segment->lines)
		*until = MAX(*until, latest);
	for (uint32_t line = lines.start; line < lines.end && *until < latest; line++) {
		TRY(scan_value(scan, COLUMN_SECONDS, line, &seconds, err));
		*until = MAX(*until, seconds ? ((int64_t)seconds + 1) * MICROS : INT64_MAX);
	}
	return 0;
}

static int survey(const struct snapshot *snapshot, struct removals *out, struct error *err)
{
	AUTO_SCAN scan = { snapshot };

	vec_each(segment, &snapshot->segments) {
		size_t count;
		const struct dead_range *dead = snapshot_dead(snapshot, *segment, &count);

		TRY(cancel_check(err));
		scan_segment(&scan, *segment);
		for (size_t i = 0; i < count; i++)
			if (dead[i].count > 1 || dead[i].forgotten)
				TRY(add_times(&scan, dead_within(&dead[i], *segment),
					      &removal_at(out, dead[i].batch_time)->until, err));
	}
	return 0;
}

int latest_removal(const struct snapshot *snapshot, int64_t since, int64_t *out, struct error *err)
{
	AUTO_CACHED place = cached_at(snapshot->store, CACHED_REMOVALS, "latest");

	*out = latest_erasure(snapshot, since);
	if (!snapshot->dead->lines)
		return 0;

	AUTO_DROP struct removals *removals = cached_get(&place);

	if (!removals || removals->dead != snapshot->dead) {
		shared_drop(removals);
		removals = NEW(struct removals);
		shared_init(&removals->shared, removals_free);
		removals->dead = shared_hold(snapshot->dead);
		TRY(survey(snapshot, removals, err));
		cached_put(&place, removals,
			   snapshot->dead->ranges.cap * sizeof(struct dead_range));
	}
	vec_each(removal, &removals->list)
		if (removal->until >= since)
			*out = MAX(*out, removal->batch_time);
	return 0;
}
