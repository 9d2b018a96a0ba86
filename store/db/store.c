#include "db/store.h"

#include <time.h>

#include "base/wire.h"
#include "base/zone.h"
#include "db/directory.h"
#include "db/internal.h"

void state_put(struct changes *changes, const struct state *state)
{
	AUTO_BUF value = { 0 };

	put_uint(&value, state->lines);
	put_uint(&value, state->sources);
	put_uint(&value, state->hosts);
	put_uint(&value, state->templates);
	put_uint(&value, state->dead);
	put_int(&value, state->latest_batch);
	changes_put(changes, SPACE_META, (struct key){ META_STATE }, buf_slice(&value));
}

static int meta_get(struct txn *txn, uint64_t key, struct wire *in, struct error *err)
{
	int found = txn_get(txn, SPACE_META, (struct key){ key }, &in->in, err);

	return found ? found : env_damaged(txn->env, "its header", err);
}

int state_get(struct txn *txn, struct state *state, struct error *err)
{
	struct wire in = { 0 };

	TRY(meta_get(txn, META_STATE, &in, err));
	state->lines = get_uint(&in);
	state->sources = get_uint(&in);
	state->hosts = get_uint(&in);
	state->templates = get_uint(&in);
	state->dead = get_uint(&in);
	state->latest_batch = get_int(&in);
	return in.bad ? env_damaged(txn->env, "its header", err) : 0;
}

static int create_database(const char *path, struct error *err)
{
	AUTO(env_close_p) struct env *env = NULL;
	AUTO(changes_release) struct changes changes = { 0 };
	AUTO_FREE char *zone = zone_local_name();
	AUTO_BUF origin = { 0 };
	struct state state = { .hosts = 1, .latest_batch = time(NULL) };

	TRY(env_open(path, ENV_CREATE, 0, &env, err));
	put_int(&origin, state.latest_batch);
	put_text(&origin, slice_of(zone));
	changes_put(&changes, SPACE_META, (struct key){ META_ORIGIN }, buf_slice(&origin));
	state_put(&changes, &state);
	return env_commit(env, &changes, err);
}

static int read_origin(struct store *store, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in = { 0 };

	TRY(txn_begin(store->env, &txn, err));
	TRY(meta_get(&txn, META_ORIGIN, &in, err));
	store->created = get_int(&in);
	store->zone = slice_dup(get_text(&in));
	return in.bad ? env_damaged(store->env, "its header", err) : 0;
}

int store_open(const char *path, const struct store_options *options, struct store **out,
	       struct error *err)
{
	AUTO(store_close_p) struct store *store = NEW(struct store);

	pthread_mutex_init(&store->lock, NULL);
	store->cache = cache_new(options->cache);
	if (options->write)
		TRY(directory_create(path, create_database, err));
	TRY(directory_check(path, err));
	TRY(env_open(path, options->write ? ENV_WRITE : ENV_READ, options->map_step, &store->env,
		     err));
	TRY(read_origin(store, err));
	*out = TAKE(store);
	return 0;
}

void store_close(struct store *store)
{
	cache_free(store->cache);
	shared_drop(store->newest);
	shared_drop(store->templates);
	vec_each(segment, &store->segments)
		free(*segment);
	vec_release(&store->segments);
	if (store->env)
		env_close(store->env);
	pthread_mutex_destroy(&store->lock);
	free(store->zone);
	free(store);
}

const char *store_path(const struct store *store)
{
	return env_path(store->env);
}

const char *store_zone(const struct store *store)
{
	return store->zone;
}

uint64_t store_disk_bytes(const struct store *store)
{
	return env_disk_bytes(store->env);
}

struct cache *store_cache(const struct store *store)
{
	return store->cache;
}
