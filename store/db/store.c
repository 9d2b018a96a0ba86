#include "db/store.h"

#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/wire.h"
#include "base/zone.h"
#include "db/disk/directory.h"
#include "db/disk/filesystem.h"
#include "db/disk/swap.h"
#include "db/internal.h"
#include "db/union/paths.h"
#include "db/union/union.h"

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

static int create_database(const char *path, struct error *err)
{
	AUTO(env_close_p) struct env *env = NULL;
	AUTO(changes_release) struct changes changes = { 0 };
	AUTO_FREE char *zone = zone_local_name();
	AUTO_BUF origin = { 0 };
	struct state state = { .hosts = 1, .latest_batch = time(NULL) };

	/* So a mount takes nothing for unchanged when another store is put in this one's place. */
	if (getrandom(&state.serial, sizeof(state.serial), 0) < 0)
		state.serial = (uint64_t)state.latest_batch << 32;
	state.serial >>= 8;
	TRY(env_open(path, ENV_CREATE, 0, &env, err));
	put_int(&origin, state.latest_batch);
	put_text(&origin, slice_of(zone));
	changes_put(&changes, SPACE_META, (struct db_key){ META_ORIGIN }, buf_slice(&origin));
	state_put(&changes, &state);
	return env_commit(env, &changes, err);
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

int volume_open(const struct store *store, struct volume **out, struct error *err)
{
	AUTO_DROP struct volume *volume = NEW(struct volume);

	shared_init(&volume->shared, volume_free);
	pthread_mutex_init(&volume->lock, NULL);
	TRY(open_database(store, &volume->env, err));
	TRY(read_origin(volume, err));
	*out = TAKE(volume);
	return 0;
}

bool path_is_sealed(const char *path)
{
	return directory_check(path, &(struct error){ 0 }) == DIRECTORY_SEALED;
}

/* What is missing, unreadable or of a newer format may well be sealed, and is told as what it is.
 */
static int check_site(const char *path, const struct store_options *options, struct error *err)
{
	if (!options->create)
		TRY(directory_check(path, err));
	return filesystem_check_local(path, err);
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

int store_open(const char *path, const struct store_options *options, struct store **out,
	       struct error *err)
{
	AUTO(store_close_p) struct store *store = store_new(path, options);
	AUTO_DROP struct snapshot *snapshot = NULL;

	if (is_directory_of_stores(path))
		return error_set(err, EINVAL, "%s: this is a directory of stores, %s", path,
				 options->member ? "and those do not nest"
						 : "which can only be read as a whole; name one "
						   "store in it, or a new one");
	store->sealed = path_is_sealed(path);
	if (!store->sealed)
		TRY(check_site(path, options, err));
	if (options->create && !store->sealed)
		TRY(directory_create(path, create_database, err));
	TRY(store_snapshot(store, &snapshot, err));
	store->zone = xstrdup(snapshot->volume->zone);
	store->frozen_bytes = store->sealed ? env_disk_bytes(path) : 0;
	*out = TAKE(store);
	return 0;
}

void store_close(struct store *store)
{
	cache_free(store->cache);
	shared_drop(store->newest);
	if (store->several)
		union_free(store->several);
	if (store->frozen)
		env_close(store->frozen);
	pthread_mutex_destroy(&store->lock);
	free(store->path);
	free(store->zone);
	free(store);
}

const char *store_path(const struct store *store)
{
	return store->path;
}

bool store_is_sealed(const struct store *store)
{
	return store->sealed;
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
