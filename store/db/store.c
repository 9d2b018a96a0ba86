#include "db/store.h"

#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/wire.h"
#include "base/zone.h"
#include "db/disk/directory.h"
#include "db/disk/filesystem.h"
#include "db/disk/store_paths.h"
#include "db/snapshot/volume.h"

static int create_database(const char *path, struct error *err)
{
	AUTO(env_close_p) struct env *env = NULL;
	AUTO(changes_release) struct changes changes = { 0 };
	struct state state = { .hosts = 1, .latest_batch = time(NULL) };

	/* So a mount takes nothing for unchanged when another store is put in this one's place. */
	if (getrandom(&state.serial, sizeof(state.serial), 0) < 0)
		state.serial = (uint64_t)state.latest_batch << 32;
	state.serial >>= 8;
	TRY(env_open(path, ENV_CREATE, 0, &env, err));
	creation_put(&changes, state.latest_batch, state.serial, zone_name(zone_of_process()), NULL,
		     NULL);
	state_put(&changes, &state);
	return env_commit(env, &changes, err);
}

bool path_is_sealed(const char *path)
{
	return directory_check(path, &(struct error){ 0 }) == DIRECTORY_SEALED;
}

/*
 * Refuses a store on a shared filesystem. One that is missing, unreadable or of a newer format is
 * reported as that first, since it may be sealed and so allowed there.
 */
static int check_site(const char *path, const struct store_options *options, struct error *err)
{
	if (!options->create)
		TRY(directory_check(path, err));
	return filesystem_check_local(path, err);
}

int store_open(const char *path, const struct store_options *options, struct store **out,
	       struct error *err)
{
	AUTO(store_close_p) struct store *store = store_new(path, options);
	AUTO_DROP struct snapshot *snapshot = NULL;

	if (is_directory_of_stores(path))
		return error_set(err, EINVAL, "%s: this is a directory of stores, %s", path,
				 options->member_of ? "and those do not nest"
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

static void union_free(struct store_union *u)
{
	vec_release(&u->hidden_segments);
	vec_each(member, &u->members) {
		shared_drop(member->snapshot);
		store_close_p(&member->store);
		free(member->name);
	}
	vec_release(&u->members);
	vec_release(&u->histories);
	free(u->is_source_hidden);
	shared_drop(u->templates);
	vec_release(&u->erased.list);
	if (u->mapping)
		munmap(u->mapping, u->tables.spilled);
	spool_release(&u->tables);
	free(u);
}

void store_close(struct store *store)
{
	if (!store->options.member_of)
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

bool store_is_sealed(const struct store *store)
{
	return store->sealed;
}

uint64_t store_lineage(const struct store *store)
{
	return store->newest->volume->lineage;
}
