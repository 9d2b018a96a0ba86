#include "base/wire.h"
#include "db/internal.h"
#include "db/name_list.h"

static void snapshot_free(void *object)
{
	struct snapshot *snapshot = object;

	vec_release(&snapshot->segments);
	vec_release(&snapshot->dead);
	shared_drop(snapshot->hosts);
	free(snapshot);
}

static void hosts_free(void *object)
{
	intern_release(&((struct hosts *)object)->names);
	free(object);
}

/* Segments follow each other without a gap, so a lost one is noticed. */
static int load_segments(struct store *store, struct txn *txn, uint64_t lines, struct error *err)
{
	const struct segment *last = store->segments.len ? *vec_last(&store->segments) : NULL;

	for (uint64_t id = last ? last->id + last->lines : 0; id < lines;) {
		AUTO_FREE struct segment *segment = NEW(struct segment);
		struct slice value;
		int found = txn_get(txn, SPACE_SEGMENTS, (struct key){ id }, &value, err);

		TRY(found);
		if (!found || !segment_decode(value, segment))
			return env_damaged(store->env, "the list of segments", err);
		segment->id = id;
		id += segment->lines;
		vec_push(&store->segments, TAKE(segment));
	}
	return 0;
}

static int load_dead(struct snapshot *snapshot, struct txn *txn, uint64_t count, struct error *err)
{
	for (struct key key = { 0 }; snapshot->dead.len < count; key.low++) {
		struct wire in = { 0 };
		int found = txn_seek(txn, SPACE_DEAD, &key, &in.in, err);

		TRY(found);

		uint64_t lines = get_uint(&in);
		int64_t batch_time = get_int(&in);

		if (in.bad || key.low > SEGMENT_LINES || lines > SEGMENT_LINES - key.low)
			return env_damaged(txn->env, "the list of replaced lines", err);
		vec_push(&snapshot->dead, (struct dead_range){ key.high, (uint32_t)key.low,
							       (uint32_t)lines, batch_time });
	}
	return 0;
}

static int load_hosts(struct snapshot *snapshot, const struct hosts *earlier, struct txn *txn,
		      uint64_t count, struct error *err)
{
	if (earlier && intern_count(&earlier->names) == count) {
		snapshot->hosts = shared_hold(earlier);
		return 0;
	}

	struct hosts *hosts = NEW(struct hosts);

	shared_init(&hosts->shared, hosts_free);
	snapshot->hosts = hosts;
	intern(&hosts->names, S(""));
	TRY(name_list_load(txn, SPACE_HOSTS, count, &hosts->names, err));
	buf_room(&hosts->names.text, TEXT_SLACK);
	return 0;
}

static int refresh(struct store *store, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct state state;

	TRY(txn_begin(store->env, &txn, err));
	if (store->newest && store->newest->generation == txn_generation(&txn))
		return 0;
	TRY(state_get(&txn, &state, err));

	AUTO_DROP struct snapshot *snapshot = NEW(struct snapshot);

	shared_init(&snapshot->shared, snapshot_free);
	snapshot->store = store;
	snapshot->generation = txn_generation(&txn);
	snapshot->created = store->created;
	snapshot->latest_batch = state.latest_batch;
	snapshot->source_count = (uint32_t)state.sources;
	snapshot->template_count = (uint32_t)state.templates;
	TRY(load_segments(store, &txn, state.lines, err));
	vec_each(segment, &store->segments)
		vec_push(&snapshot->segments, *segment);
	TRY(load_dead(snapshot, &txn, state.dead, err));
	TRY(load_hosts(snapshot, store->newest ? store->newest->hosts : NULL, &txn, state.hosts,
		       err));
	shared_drop(store->newest);
	store->newest = TAKE(snapshot);
	return 0;
}

int store_snapshot(struct store *store, struct snapshot **out, struct error *err)
{
	pthread_mutex_lock(&store->lock);

	int status = refresh(store, err);

	if (!status)
		*out = shared_hold(store->newest);
	pthread_mutex_unlock(&store->lock);
	return status;
}

size_t snapshot_find(const struct snapshot *snapshot, uint64_t line)
{
	const struct segment *const *at = snapshot->segments.at;

	return partition_point(i, snapshot->segments.len, at[i]->id + at[i]->lines <= line);
}

const struct dead_range *snapshot_dead(const struct snapshot *snapshot, uint64_t segment_id,
				       size_t *count)
{
	const struct dead_range *at = snapshot->dead.at;
	size_t first = partition_point(i, snapshot->dead.len, at[i].segment < segment_id);

	*count = partition_point(i, snapshot->dead.len, at[i].segment <= segment_id) - first;
	return *count ? at + first : NULL;
}

bool snapshot_is_dead(const struct snapshot *snapshot, uint64_t segment_id, uint32_t line)
{
	size_t count;
	const struct dead_range *dead = snapshot_dead(snapshot, segment_id, &count);

	for (size_t i = 0; i < count; i++)
		if (line - dead[i].start < dead[i].count)
			return true;
	return false;
}
