/* Brings a store's newest snapshot up to date. */
#include "base/clock.h"
#include "base/fd.h"
#include "db/catalog/lookup.h"
#include "db/catalog/name_list.h"
#include "db/disk/directory.h"
#include "db/disk/filesystem.h"
#include "db/disk/swap.h"
#include "db/snapshot/segment_chain.h"
#include "db/snapshot/volume.h"
#include "db/store.h"
#include "text/unicode.h"

/* The earlier snapshot's descriptor, if it has this segment next, after the very same ones. */
static const struct segment *same_segment(const struct snapshot *snapshot,
					  const struct snapshot *earlier,
					  const struct segment *segment)
{
	size_t at = snapshot->segments.len;
	const struct segment *old =
		earlier && at < earlier->segments.len ? earlier->segments.at[at] : NULL;
	bool is_same = old && old->previous == snapshot->last && old->salt == segment->salt &&
		       old->young == segment->young;

	return is_same ? old : NULL;
}

static int load_segment(struct snapshot *snapshot, const struct snapshot *earlier, struct txn *txn,
			uint64_t id, struct error *err)
{
	struct segment segment = { .volume = snapshot->volume, .id = id };
	struct slice value = { 0 };

	TRY(txn_get(txn, SPACE_SEGMENTS, (struct db_key){ id }, &value, err));

	int status = segment_decode(value, &segment);

	arena_release(&txn->values);
	if (status == -ENOTSUP)
		return env_too_new(txn->env, err);
	if (status < 0)
		return env_damaged(txn->env, "the list of segments", err);

	const struct segment *old = same_segment(snapshot, earlier, &segment);

	if (old) {
		shared_drop(snapshot->last);
		snapshot->last = shared_hold(old);
	} else {
		segment.place =
			txn_place_chunks(txn, (struct db_key){ id }, segment_stored_bytes(&segment),
					 segment.young && !snapshot->store->sealed, &segment.copy);
		segment_chain_add(&snapshot->last, &segment);
	}
	vec_push(&snapshot->segments, snapshot->last);
	snapshot->cost += snapshot->last->copy.cap;
	return 0;
}

/* Only young segments ever change. All follow each other without a gap, so a lost one is noticed.
 */
static int load_segments(struct snapshot *snapshot, const struct snapshot *earlier, struct txn *txn,
			 struct error *err)
{
	size_t settled = earlier ? snapshot_first_young(earlier) : 0;

	for (size_t i = 0; i < settled; i++)
		vec_push(&snapshot->segments, earlier->segments.at[i]);
	snapshot->last = settled ? shared_hold(*vec_last(&snapshot->segments)) : NULL;
	for (;;) {
		uint64_t id = snapshot->last ? snapshot->last->id + snapshot->last->lines : 0;

		if (id >= snapshot->lines)
			break;
		TRY(load_segment(snapshot, earlier, txn, id, err));
	}
	snapshot->cost += snapshot->segments.cap * sizeof(void *);
	return 0;
}

static int load_hosts(struct snapshot *snapshot, const struct hosts *earlier, struct txn *txn,
		      uint64_t count, struct error *err)
{
	if (earlier && intern_count(&earlier->names) == count) {
		snapshot->hosts = shared_hold(earlier);
		return 0;
	}

	struct hosts *hosts = hosts_new();

	snapshot->hosts = hosts;
	TRY(name_list_load(txn, SPACE_HOSTS, count, &hosts->names, err));
	hosts_finish(hosts);
	return 0;
}

/* `earlier` is of the same volume, or NULL. */
static int load(struct snapshot *snapshot, const struct snapshot *earlier, struct txn *txn,
		struct error *err)
{
	struct state state;

	TRY(txn_check_current(txn, err));
	TRY(state_get(txn, &state, err));
	snapshot->commit = txn_generation(txn);
	snapshot->created = snapshot->volume->created;
	snapshot->latest_batch = state.latest_batch;
	snapshot->reread_time = state.reread_time;
	snapshot->lines = state.lines;
	snapshot->next_serial = state.serial;
	snapshot->source_count = (uint32_t)state.sources;
	snapshot->template_count = (uint32_t)state.templates;
	snapshot->host_count = (uint32_t)state.hosts;
	memcpy(snapshot->keys, state.keys, sizeof(state.keys));
	snapshot->lookups = earlier ? shared_hold(earlier->lookups) : lookups_new();
	segment_groups_load(snapshot, earlier, txn);
	TRY(load_segments(snapshot, earlier, txn, err));
	TRY(dead_load(txn, &state, earlier ? earlier->dead : NULL, &snapshot->dead, err));
	if (snapshot->store->options.member_of)
		return 0;
	return load_hosts(snapshot, earlier ? earlier->hosts : NULL, txn, state.hosts, err);
}

static int open_database(const struct store *store, struct env **out, struct error *err)
{
	int kind = directory_check(store->path, err);

	TRY(kind);
	if (kind == DIRECTORY_SEALED && store->options.write)
		return error_set(
			err, EROFS,
			"%s: the store is sealed, and never changes; `tallyfs seal --thaw` "
			"makes a live store from it, which can be changed and sealed again",
			store->path);
	if (kind == DIRECTORY_SEALED)
		return env_open(store->path, ENV_SEALED, store->options.map_step, out, err);

	AUTO_FD UNUSED excluded = swap_exclude(store->path);

	return env_open(store->path, store->options.write ? ENV_WRITE : ENV_READ,
			store->options.map_step, out, err);
}

/*
 * Asking the filesystem costs as much as a small read of the tree, so a reader keeps the answer
 * for a moment: less time than a command needs to finish after it has replaced the file.
 */
static bool is_replaced(struct store *store, const struct env *env)
{
	enum { ANSWER_NS = 250000 };
	int64_t now_ns = steady_ns();

	if (!store->options.write && now_ns < store->same_file_until_ns)
		return false;
	if (env_is_replaced(env))
		return true;
	store->same_file_until_ns = now_ns + ANSWER_NS;
	return false;
}

/* Takes over `given`, if that is not NULL, as the store's database. */
static int refresh(struct store *store, struct env *given, struct error *err)
{
	const struct snapshot *earlier = store->newest;
	AUTO_DROP struct volume *volume = NULL;

	if (earlier && !is_replaced(store, earlier->volume->env)) {
		volume = shared_hold(earlier->volume);
	} else {
		TRY(given ? 0 : open_database(store, &given, err));
		TRY(volume_load(given, &volume, err));
		cache_clear(store->cache); /* which lets go of the old file's space */
		earlier = NULL;
	}

	AUTO_TXN txn = { 0 };

	TRY(txn_begin(volume->env, &txn, err));
	if (earlier && earlier->commit == txn_generation(&txn))
		return 0;

	AUTO_DROP struct snapshot *snapshot = snapshot_new(store);

	snapshot->volume = shared_hold(volume);
	TRY(load(snapshot, earlier, &txn, err));
	shared_drop(store->newest);
	store->newest = TAKE(snapshot);
	return 0;
}

int store_snapshot(struct store *store, struct snapshot **out, struct error *err)
{
	pthread_mutex_lock(&store->lock);

	bool is_final = store->several || store->frozen || (store->sealed && store->newest);
	int status = is_final ? 0 : refresh(store, NULL, err);

	if (!status)
		*out = shared_hold(store->newest);
	pthread_mutex_unlock(&store->lock);
	return status;
}

int store_open_scratch(const char *path, struct env *env, struct store **out, struct error *err)
{
	AUTO(store_close_p)
	struct store *store = store_new(path, &(struct store_options){ .cache = UPKEEP_CACHE });

	TRY(refresh(store, env, err));
	store->zone = xstrdup(store->newest->volume->zone);
	*out = TAKE(store);
	return 0;
}

bool store_has_other_unicode(const char *path)
{
	AUTO(store_close_p) struct store *store = store_new(path, &(struct store_options){ 0 });
	AUTO_DROP struct volume *volume = NULL;
	struct error ignored;
	struct env *env;

	return filesystem_check_local(path, &ignored) >= 0 &&
	       open_database(store, &env, &ignored) >= 0 &&
	       volume_load(env, &volume, &ignored) >= 0 &&
	       strcmp(volume->unicode, unicode_version()) != 0;
}
