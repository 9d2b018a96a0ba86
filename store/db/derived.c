#include "db/derived.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cancel.h"
#include "base/fd.h"
#include "db/disk/filesystem.h"
#include "db/disk/swap.h"
#include "db/snapshot/volume.h"

void *derived_get(const struct snapshot *snapshot, unsigned place)
{
	pthread_mutex_lock(&snapshot->volume->lock);

	void *object = shared_hold(snapshot->volume->derived[place].object);

	pthread_mutex_unlock(&snapshot->volume->lock);
	return object;
}

void derived_keep(const struct snapshot *snapshot, unsigned place, const void *object)
{
	pthread_mutex_lock(&snapshot->volume->lock);

	AUTO_DROP UNUSED const void *old = snapshot->volume->derived[place].object;

	snapshot->volume->derived[place].object = shared_hold(object);
	pthread_mutex_unlock(&snapshot->volume->lock);
}

int derived_lock(const struct snapshot *snapshot, unsigned place, pthread_mutex_t **held,
		 struct error *err)
{
	TRY(cancel_lock(&snapshot->volume->derived[place].making, err));
	*held = &snapshot->volume->derived[place].making;
	return 0;
}

void derived_unlock(pthread_mutex_t *const *held)
{
	if (*held)
		pthread_mutex_unlock(*held);
}

static char *file_path(const struct snapshot *snapshot, const char *name)
{
	return xprintf("%s/%s", snapshot->store->path, name);
}

bool derived_file_open(const struct snapshot *snapshot, struct spool *out)
{
	AUTO_FREE char *path = file_path(snapshot, DERIVED_JOBS);
	struct stat st;

	if (snapshot->store->several || snapshot->store->shared)
		return false;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd >= 0 && !fstat(fd, &st) && st.st_size > 0)
		*out = (struct spool){ .spilled = (uint64_t)st.st_size, .fd = fd };
	else if (fd >= 0)
		close(fd);
	return out->spilled;
}

static int write_pieces(const struct snapshot *snapshot, int fd, piece_maker *next, void *context,
			struct error *err)
{
	AUTO_BUF piece = { 0 };

	for (int more = 1; more; piece.len = 0) {
		more = next(context, &piece, err);
		TRY(more);
		if (write(fd, piece.at, piece.len) != (ssize_t)piece.len)
			return filesystem_failed(snapshot->store->path, ENOSPC, err);
	}
	return 0;
}

int derived_file_replace(const struct snapshot *snapshot, piece_maker *next, void *context,
			 struct error *err)
{
	const char *store = snapshot->store->path;
	AUTO_FD UNUSED excluded = swap_exclude(store);
	AUTO_FD dir = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (env_is_replaced(snapshot->volume->env))
		return 0;
	unlinkat(dir, DERIVED_JOBS_DRAFT, 0);

	AUTO_FD fd = openat(dir, DERIVED_JOBS_DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return filesystem_failed(store, errno, err);

	int status = write_pieces(snapshot, fd, next, context, err);

	if (status >= 0 && (!take_after(dir, DERIVED_JOBS_DRAFT, "data.mdb") ||
			    renameat(dir, DERIVED_JOBS_DRAFT, dir, DERIVED_JOBS)))
		status = filesystem_failed(store, errno, err);
	unlinkat(dir, DERIVED_JOBS_DRAFT, 0);
	return status;
}

void derived_file_remove(const struct snapshot *snapshot)
{
	AUTO_FREE char *path = file_path(snapshot, DERIVED_JOBS);

	unlink(path);
}
