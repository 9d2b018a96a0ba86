#include "db/snapshot/volume.h"

#include "base/wire.h"

void state_put(struct changes *changes, const struct state *state)
{
	AUTO_BUF value = { 0 };

	put_uint(&value, state->lines);
	put_uint(&value, state->serial);
	put_uint(&value, state->sources);
	put_uint(&value, state->hosts);
	put_uint(&value, state->templates);
	put_uint(&value, state->kills);
	put_int(&value, state->latest_batch);
	put_uint(&value, 0); /* the features that it needs */
	changes_put(changes, SPACE_META, (struct db_key){ META_STATE }, buf_slice(&value));
}

static int meta_get(struct txn *txn, uint64_t key, struct wire *in, struct error *err)
{
	int found = txn_get(txn, SPACE_META, (struct db_key){ key }, &in->in, err);

	return found ? found : env_damaged(txn->env, "its header", err);
}

int state_get(struct txn *txn, struct state *state, struct error *err)
{
	struct wire in = { 0 };

	TRY(meta_get(txn, META_STATE, &in, err));
	state->lines = get_uint(&in);
	state->serial = get_uint(&in);
	state->sources = get_uint(&in);
	state->hosts = get_uint(&in);
	state->templates = get_uint(&in);
	state->kills = get_uint(&in);
	state->latest_batch = get_int(&in);
	if (get_uint(&in))
		return env_too_new(txn->env, err);
	return in.bad ? env_damaged(txn->env, "its header", err) : 0;
}

static int read_origin(struct volume *volume, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in = { 0 };

	TRY(txn_begin(volume->env, &txn, err));
	TRY(meta_get(&txn, META_ORIGIN, &in, err));
	volume->created = get_int(&in);
	volume->zone = slice_dup(get_text(&in));
	if (in.bad)
		return env_damaged(volume->env, "its header", err);
	return removals_get(&txn, &volume->erased, err);
}

static void volume_free(void *object)
{
	struct volume *volume = object;

	shared_drop(volume->templates);
	if (volume->env)
		env_close(volume->env);
	pthread_mutex_destroy(&volume->lock);
	vec_release(&volume->erased.list);
	free(volume->zone);
	free(volume);
}

int volume_load(struct env *env, struct volume **out, struct error *err)
{
	AUTO_DROP struct volume *volume = NEW(struct volume);

	shared_init(&volume->shared, volume_free);
	pthread_mutex_init(&volume->lock, NULL);
	volume->env = env;
	TRY(read_origin(volume, err));
	*out = TAKE(volume);
	return 0;
}

struct store *store_new(const char *path, const struct store_options *options)
{
	struct store *store = NEW(struct store);

	pthread_mutex_init(&store->lock, NULL);
	store->path = xstrdup(path);
	store->options = *options;
	store->cache = cache_new(options->cache);
	return store;
}

const char *store_path(const struct store *store)
{
	return store->path;
}

const char *store_zone(const struct store *store)
{
	return store->zone;
}

uint64_t store_disk_bytes(const struct store *store)
{
	if (store->several)
		return store->several->disk_bytes;
	return store->frozen || store->sealed ? store->frozen_bytes : env_disk_bytes(store->path);
}

struct cache *store_cache(const struct store *store)
{
	return store->cache;
}

struct env *snapshot_ledger(const struct snapshot *snapshot)
{
	if (snapshot->store->several)
		snapshot = snapshot->store->several->members.at->snapshot;
	return snapshot->store->frozen ? snapshot->store->frozen : snapshot->volume->env;
}
