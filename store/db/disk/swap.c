#include "db/disk/swap.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/slice.h"

#define BUILDING "compacting"
#define READY "compacted"

static int failed(const char *store, struct error *err)
{
	return error_set(err, errno, "%s: cannot put the new copy of the store in place: %s", store,
			 strerror(errno));
}

static int open_directory(int at, const char *path)
{
	return openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int swap_exclude(const char *store)
{
	AUTO_FREE char *marker = xprintf("%s/format", store);
	int fd = open(marker, O_RDONLY | O_CLOEXEC);

	while (fd >= 0 && flock(fd, LOCK_EX) && errno == EINTR)
		;
	return fd;
}

static void remove_database(int store, const char *name)
{
	AUTO_FD dir = open_directory(store, name);

	if (dir < 0)
		return;
	unlinkat(dir, "data.mdb", 0);
	unlinkat(dir, "lock.mdb", 0);
	unlinkat(store, name, AT_REMOVEDIR);
}

/*
 * A lock file belongs to one data file, as it says which of that file's headers is the newer. So
 * the old one goes before the data changes, and whoever has both open keeps a matching pair.
 */
static bool move_in(const char *store, int dir)
{
	if (faccessat(dir, READY "/data.mdb", F_OK, 0))
		return errno == ENOENT;

	AUTO_FD UNUSED excluded = swap_exclude(store);

	unlinkat(dir, DERIVED_JOBS, 0);
	unlinkat(dir, DERIVED_JOBS_DRAFT, 0);
	return (!unlinkat(dir, "lock.mdb", 0) || errno == ENOENT) &&
	       !renameat(dir, READY "/data.mdb", dir, "data.mdb") &&
	       !renameat(dir, READY "/lock.mdb", dir, "lock.mdb") && !fsync(dir);
}

int swap_settle(const char *store, struct error *err)
{
	AUTO_FD dir = open_directory(AT_FDCWD, store);

	if (dir < 0 || !move_in(store, dir))
		return failed(store, err);
	remove_database(dir, READY);
	remove_database(dir, BUILDING);
	return 0;
}

int swap_prepare(const char *store, char **directory, struct error *err)
{
	*directory = xprintf("%s/" BUILDING, store);
	return mkdir(*directory, 0700) ? failed(store, err) : 0;
}

bool take_after(int dir, const char *name, const char *model)
{
	struct stat st;

	if (fstatat(dir, model, &st, 0))
		return false;
	/* The mode comes first: a service may give a file away, and then not change it. */
	return !fchmodat(dir, name, st.st_mode & 0777, 0) &&
	       (!fchownat(dir, name, st.st_uid, st.st_gid, 0) || errno == EPERM);
}

int swap_commit(const char *store, struct error *err)
{
	AUTO_FD dir = open_directory(AT_FDCWD, store);
	AUTO_FD building = open_directory(dir, BUILDING);

	if (building < 0 || !take_after(dir, BUILDING "/data.mdb", "data.mdb") ||
	    !take_after(dir, BUILDING "/lock.mdb", "data.mdb") || !take_after(dir, BUILDING, ".") ||
	    fsync(building) || renameat(dir, BUILDING, dir, READY) || fsync(dir))
		return failed(store, err);
	return swap_settle(store, err);
}
