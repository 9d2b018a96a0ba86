/*
 * Stops a store at its newest snapshot. Lines never change under a snapshot, but sources and what
 * was learned do, so those are copied to a private database whose files have no name.
 */
#include <unistd.h>

#include "base/temp.h"
#include "db/snapshot/volume.h"
#include "db/store.h"

enum { COPY_BYTES = 8 << 20, MOST_TRIES = 1000 };

static int open_unnamed(struct env **out, struct error *err)
{
	AUTO_FREE char *path = temp_template();

	if (!mkdtemp(path))
		return temp_failed(err);

	int status = env_open(path, ENV_SCRATCH, 0, out, err);

	rmdir(path);
	return status;
}

static int copy_space(struct txn *txn, enum space space, struct env *to, struct error *err)
{
	AUTO(changes_release) struct changes changes = { 0 };
	struct db_key key = { 0 };
	struct slice value;
	int found;

	while ((found = txn_seek(txn, space, &key, &value, err)) > 0) {
		changes_put(&changes, space, key, value);
		if (changes.values.len + changes.list.len * sizeof(struct change) > COPY_BYTES)
			TRY(env_commit(to, &changes, err));
		if (!++key.low && !++key.high)
			break;
	}
	TRY(found);
	return env_commit(to, &changes, err);
}

/* 0 if a writer got in between the snapshot and the copy. */
static int copy_newest(struct store *store, struct env *to, struct error *err)
{
	static const enum space spaces[] = { SPACE_META, SPACE_SOURCES, SPACE_NAMES, SPACE_FILES };
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_TXN txn = { 0 };

	TRY(store_snapshot(store, &snapshot, err));
	TRY(txn_begin(snapshot->volume->env, &txn, err));
	if (txn_generation(&txn) != snapshot->commit)
		return 0;
	store->frozen_bytes = store_disk_bytes(store);
	for (size_t i = 0; i < COUNT_OF(spaces); i++)
		TRY(copy_space(&txn, spaces[i], to, err));
	return 1;
}

int store_pin(struct store *store, struct error *err)
{
	AUTO(env_close_p) struct env *copy = NULL;
	int copied = 0;

	if (store->sealed || store->several || store->frozen)
		return 0;
	TRY(open_unnamed(&copy, err));
	for (int tries = 0; !copied && tries < MOST_TRIES; tries++)
		copied = copy_newest(store, copy, err);
	TRY(copied);
	if (!copied)
		return error_set(err, EAGAIN, "%s changes too fast for a snapshot; try again",
				 store->path);
	store->frozen = TAKE(copy);
	return 0;
}
