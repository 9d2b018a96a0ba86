#include "upkeep/sealed_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/cancel.h"
#include "db/disk/filesystem.h"
#include "db/disk/staging.h"
#include "db/snapshot/volume.h"
#include "db/store.h"
#include "upkeep/rewrite.h"

enum { COPY_BYTES = 1 << 20 };

int sealed_write(struct store *store, const char *dest, struct error *err)
{
	AUTO(staging_release) struct staging staging = { 0 };
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(staging_open(&staging, dest, err));
	TRY(store_pin(store, err));
	TRY(store_snapshot(store, &snapshot, err));

	int status = snapshot_rewrite(snapshot, staging.path, ENV_SEAL, err);

	/* The hidden name means nothing to the user. */
	if (status < 0 && status != -EIO &&
	    slice_starts(slice_of(err->text), slice_of(staging.path)))
		return filesystem_failed(dest, -status, err);
	TRY(status);
	return staging_publish(&staging, store->path, true, err);
}

static int copy_file(const struct store *store, int to, const char *dest, struct error *err)
{
	const struct env *env = store->newest->volume->env;
	AUTO_FREE char *bytes = xmalloc(COPY_BYTES);

	for (uint64_t at = 0, size = store_disk_bytes(store); at < size;) {
		size_t n = MIN(size - at, COPY_BYTES);

		TRY(cancel_check(err));
		if (!env_read_at(env, at, bytes, n))
			return env_damaged(env, "data.mdb", err);

		ssize_t written = write(to, bytes, n);

		if (written < 0)
			return filesystem_failed(dest, errno, err);
		at += (size_t)written;
	}
	return fsync(to) ? filesystem_failed(dest, errno, err) : 0;
}

int sealed_thaw(const struct store *store, const char *dest, struct error *err)
{
	AUTO(staging_release) struct staging staging = { 0 };

	if (!store->sealed)
		return error_set(err, EINVAL, "%s: the store is not sealed", store->path);
	TRY(filesystem_check_local(dest, err));
	TRY(staging_open(&staging, dest, err));

	AUTO_FREE char *file = xprintf("%s/data.mdb", staging.path);
	int to = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (to < 0)
		return filesystem_failed(dest, errno, err);

	int status = copy_file(store, to, dest, err);

	close(to);
	TRY(status);
	return staging_publish(&staging, store->path, false, err);
}
