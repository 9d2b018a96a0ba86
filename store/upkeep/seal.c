#include "upkeep/seal.h"

#include <fcntl.h>

#include "base/cancel.h"
#include "base/fd.h"
#include "db/disk/filesystem.h"
#include "db/disk/shard_id.h"
#include "db/snapshot/volume.h"
#include "upkeep/archive.h"
#include "upkeep/copy.h"

enum { COPY_BYTES = 1 << 20 };

static const struct store_options options = { .cache = UPKEEP_CACHE };

int seal_totals(const char *path, struct seal_totals *totals, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_open(path, &options, &store, err));
	TRY(store_snapshot(store, &snapshot, err));
	*totals = (struct seal_totals){ snapshot->lines - snapshot->dead->lines,
					store_disk_bytes(store) };
	return 0;
}

int seal(const char *path, const char *dest, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;

	TRY(store_open(path, &options, &store, err));
	TRY(compact_store(store, dest, err));
	return shard_id_note(dest, store_lineage(store), err);
}

int seal_before(const char *path, const char *dest, int64_t before, struct expiry *expiry,
		struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_open(path, &options, &store, err));
	TRY(store_pin(store, err));
	TRY(store_snapshot(store, &snapshot, err));
	TRY(expiry_plan(snapshot, before, expiry, err));
	TRY(archive_drop_the_rest(store, expiry, err));
	return extract_store(store, dest, &expiry->empty_sources, err);
}

/* Copies the bytes as they are, so that a damaged store can be thawed and then repaired. */
static int copy_bytes(void *context, const char *directory, UNUSED enum env_mode mode,
		      struct error *err)
{
	const struct store *store = context;
	const struct env *env = store->newest->volume->env;
	AUTO_FREE char *bytes = xmalloc(COPY_BYTES);
	AUTO_FREE char *file = xprintf("%s/data.mdb", directory);
	AUTO_FD to = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	for (uint64_t at = 0, size = store_disk_bytes(store); to >= 0 && at < size;) {
		size_t n = MIN(size - at, COPY_BYTES);

		TRY(cancel_check(err));
		if (!env_read_at(env, at, bytes, n))
			return env_damaged(env, "data.mdb", err);

		ssize_t written = write(to, bytes, n);

		if (written < 0)
			return filesystem_failed(directory, errno, err);
		at += (size_t)written;
	}
	return to < 0 || fsync(to) ? filesystem_failed(directory, errno, err) : 0;
}

int seal_thaw(const char *path, const char *dest, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;

	TRY(store_open(path, &options, &store, err));
	if (!store_is_sealed(store))
		return error_set(err, EINVAL, "%s: the store is not sealed", path);
	return copy_store(&(struct store_copy){ path, dest, false, store_disk_bytes(store),
						copy_bytes, store },
			  err);
}
