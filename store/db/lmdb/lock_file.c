#include "db/lmdb/lock_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "db/disk/filesystem.h"

enum { SLOT_BYTES = 64, LOCK_BYTES = (MAX_READERS + 2) * SLOT_BYTES };
#define LOCK_MAGIC 0xbeefc0de

/* A lock file of root's would shut the owner out. Others may not give one away, nor need to. */
static int give_to_owner(int fd, const char *store)
{
	AUTO_FREE char *data = xprintf("%s/data.mdb", store);
	struct stat st;

	return !geteuid() && !stat(data, &st) ? fchown(fd, st.st_uid, st.st_gid) : 0;
}

static int open_or_create(const char *path, const char *store)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0)
		give_to_owner(fd, store);
	else if (errno == EEXIST)
		fd = open(path, O_RDWR | O_CLOEXEC);
	return fd;
}

int lock_file_open(struct lock_file *lock, const char *store, bool writes, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/lock.mdb", store);
	struct stat *st = &lock->identity;

	lock->fd = open_or_create(path, store);
	if (lock->fd < 0 && errno != EISDIR && errno != ENOENT)
		return errno == EROFS && !writes ? 0 : filesystem_failed(store, errno, err);
	if (lock->fd >= 0)
		lock->path = TAKE(path);
	if (lock->fd < 0 || fstat(lock->fd, st) || !S_ISREG(st->st_mode))
		return error_set(err, EIO, "%s: lock.mdb is not a file; remove it", store);

	/* LMDB writes it through a map, which on a full disk is SIGBUS. */
	bool has_room = st->st_size >= LOCK_BYTES && st->st_blocks * 512 >= LOCK_BYTES;
	int code = has_room ? 0 : posix_fallocate(lock->fd, 0, LOCK_BYTES);

	if (code)
		return filesystem_failed(store, code, err);

	void *start = mmap(NULL, sizeof(*lock->start), PROT_READ, MAP_SHARED, lock->fd, 0);

	if (start == MAP_FAILED)
		return filesystem_failed(store, errno, err);
	lock->start = start;
	return 0;
}

void lock_file_mend_size(const struct lock_file *lock)
{
	struct stat st;

	if (lock->start && !fstat(lock->fd, &st) && st.st_size < LOCK_BYTES)
		posix_fallocate(lock->fd, 0, LOCK_BYTES);
}

void lock_file_close(struct lock_file *lock)
{
	if (lock->start)
		munmap((void *)lock->start, sizeof(*lock->start));
	if (lock->path)
		close(lock->fd);
	free(lock->path);
}

bool lock_file_is_replaced(const struct lock_file *lock)
{
	struct stat st;

	if (!lock->path)
		return false;
	if (stat(lock->path, &st))
		return errno == ENOENT;
	return st.st_ino != lock->identity.st_ino || st.st_dev != lock->identity.st_dev;
}

bool lock_file_is_garbage(const struct lock_file *lock)
{
	return lock->start && *lock->start != LOCK_MAGIC;
}
