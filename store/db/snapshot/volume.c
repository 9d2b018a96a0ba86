#include "db/snapshot/volume.h"

#include "base/wire.h"
#include "db/disk/directory.h"
#include "text/unicode.h"

void creation_put(struct changes *changes, int64_t created, uint64_t lineage, const char *zone,
		  const char *derived_by, const char *unicode)
{
	AUTO_BUF value = { 0 };

	put_int(&value, created);
	put_text(&value, slice_of(zone));
	put_text(&value, slice_of(derived_by ? derived_by : TALLYFS_VERSION));
	put_text(&value, slice_of(unicode ? unicode : unicode_version()));
	put_uint(&value, lineage);
	changes_put(changes, SPACE_META, (struct db_key){ META_CREATION }, buf_slice(&value));
}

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
	put_uint(&value, STORE_FORMAT);
	put_uint(&value, state->files);
	put_int(&value, state->reread_time);
	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++)
		put_uint(&value, state->keys[kind]);
	put_uint(&value, 0); /* the features that it needs */
	changes_put(changes, SPACE_META, (struct db_key){ META_STATE }, buf_slice(&value));
}

static int meta_get(struct txn *txn, uint64_t key, struct wire *in, struct error *err)
{
	int found = txn_get(txn, SPACE_META, (struct db_key){ key }, &in->in, err);

	return found ? found : env_damaged(txn->env, "its header", err);
}

uint64_t state_decode_start(struct wire *in, struct state *state)
{
	state->lines = get_uint(in);
	state->serial = get_uint(in);
	state->sources = get_uint(in);
	state->hosts = get_uint(in);
	state->templates = get_uint(in);
	state->kills = get_uint(in);
	state->latest_batch = get_int(in);
	return get_uint(in);
}

int state_get(struct txn *txn, struct state *state, struct error *err)
{
	struct wire in = { 0 };

	TRY(meta_get(txn, META_STATE, &in, err));

	uint64_t format = state_decode_start(&in, state);

	if (format > STORE_FORMAT)
		return env_too_new(txn->env, err);
	if (!format && !in.bad)
		return error_set(
			err, EIO,
			"%s: its database has format 1; write that number in its file `format`",
			env_path(txn->env));
	state->files = get_uint(&in);
	state->reread_time = get_int(&in);
	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++)
		state->keys[kind] = get_uint(&in);
	if (get_uint(&in))
		return env_too_new(txn->env, err);
	return in.bad ? env_damaged(txn->env, "its header", err) : 0;
}

static int read_creation(struct volume *volume, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in = { 0 };

	TRY(txn_begin(volume->env, &txn, err));
	TRY(meta_get(&txn, META_CREATION, &in, err));
	volume->created = get_int(&in);
	volume->zone = slice_dup(get_text(&in));
	volume->derived_by = slice_dup(get_text(&in));
	volume->unicode = slice_dup(get_text(&in));
	volume->lineage = get_uint(&in);
	if (in.bad)
		return env_damaged(volume->env, "its header", err);
	return removals_get(&txn, &volume->erased, err);
}

static void volume_free(void *object)
{
	struct volume *volume = object;

	shared_drop(volume->templates);
	for (size_t i = 0; i < COUNT_OF(volume->derived); i++) {
		shared_drop(volume->derived[i].object);
		pthread_mutex_destroy(&volume->derived[i].making);
	}
	if (volume->env)
		env_close(volume->env);
	pthread_mutex_destroy(&volume->lock);
	vec_release(&volume->erased.list);
	free(volume->zone);
	free(volume->derived_by);
	free(volume->unicode);
	free(volume);
}

int volume_load(struct env *env, struct volume **out, struct error *err)
{
	AUTO_DROP struct volume *volume = NEW(struct volume);

	shared_init(&volume->shared, volume_free);
	pthread_mutex_init(&volume->lock, NULL);
	for (size_t i = 0; i < COUNT_OF(volume->derived); i++)
		pthread_mutex_init(&volume->derived[i].making, NULL);
	volume->env = env;
	TRY(read_creation(volume, err));
	*out = TAKE(volume);
	return 0;
}

/* Enough for the pages of the catalog that a walk over the sources is at. */
enum { LEAST_CACHE = 512 << 10 };

struct store *store_new(const char *path, const struct store_options *options)
{
	struct store *store = NEW(struct store);

	pthread_mutex_init(&store->lock, NULL);
	store->path = xstrdup(path);
	store->options = *options;
	store->cache = options->member_of ? options->member_of->cache
					  : cache_new(MAX(options->cache, LEAST_CACHE));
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

void store_share(struct store *store)
{
	store->shared = true;
}

bool store_is_shared(const struct store *store)
{
	return store->shared;
}

struct cache *store_cache(const struct store *store)
{
	return store->cache;
}

struct env *snapshot_ledger(const struct snapshot *snapshot)
{
	if (snapshot->store->several)
		snapshot = history_latest(snapshot->store->several->histories.at)->snapshot;
	return snapshot->store->frozen ? snapshot->store->frozen : snapshot->volume->env;
}
