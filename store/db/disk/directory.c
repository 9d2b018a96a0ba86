#include "db/disk/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/slice.h"
#include "db/disk/filesystem.h"

/* The marker gets its name last, so a store is either whole or known to be unfinished. */
#define MARKER "format"
#define UNFINISHED "format.tallyfs-new"
#define MARKER_TEXT "tallyfs store "
#define SEALED_TEXT "tallyfs sealed store "

static int failed(const char *path, struct error *err)
{
	return filesystem_failed(path, errno, err);
}

/* Other programs' databases have the same name, so this is no more than a hint. */
static int not_a_store(const char *path, struct error *err)
{
	AUTO_FREE char *data = xprintf("%s/data.mdb", path);
	AUTO_FREE char *unfinished = xprintf("%s/" UNFINISHED, path);
	AUTO_FREE char *tree = xprintf("%s/by-level/fatal/count", path);

	if (!access(tree, F_OK))
		return error_set(err, EINVAL,
				 "%s: not a tallyfs store but a mount of one; use plain `cat` and "
				 "`ls` there",
				 path);
	if (access(data, F_OK) || !access(unfinished, F_OK))
		return error_set(
			err, EINVAL,
			"%s: not a tallyfs store (a new one needs a new or empty directory)", path);
	return error_set(err, EINVAL,
			 "%s: not a tallyfs store, or its file `" MARKER "` is missing or damaged; "
			 "if it is one, write the line `" MARKER_TEXT "%d` to that file, "
			 "or `" SEALED_TEXT "%d` if it was sealed",
			 path, STORE_FORMAT, STORE_FORMAT);
}

int directory_format(const char *path, bool *sealed, struct error *err)
{
	AUTO_FREE char *marker = xprintf("%s/" MARKER, path);
	struct stat st;
	char bytes[64];

	if (stat(path, &st))
		return error_set(err, errno, "%s: cannot open the store: %s", path,
				 strerror(errno));

	AUTO_FD fd = open(marker, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 && errno != ENOENT && errno != ENOTDIR)
		return failed(path, err);

	ssize_t n = fd < 0 ? 0 : read(fd, bytes, sizeof(bytes));
	struct slice text = slice_trim((struct slice){ bytes, n > 0 ? (size_t)n : 0 });
	uint64_t format;

	*sealed = slice_skip(&text, S(SEALED_TEXT));
	if (!(*sealed || slice_skip(&text, S(MARKER_TEXT))) || !slice_to_u64(text, &format) ||
	    !format)
		return not_a_store(path, err);
	if (format > STORE_FORMAT)
		return error_set(err, ENOTSUP,
				 "%s: the store has format %" PRIu64
				 " and this tallyfs reads up to format %d; use a newer tallyfs",
				 path, format, STORE_FORMAT);
	return (int)format;
}

int directory_check(const char *path, struct error *err)
{
	bool sealed;
	int format = directory_format(path, &sealed, err);

	TRY(format);
	if (format < STORE_FORMAT)
		return error_set(
			err, EPROTO,
			"%s: the %sstore has format %d, and is left as it is; %s`tallyfs "
			"rebuild %s NEW` writes a copy in today's format %d%s",
			path, sealed ? "sealed " : "", format,
			sealed ? "" : "any command of a user who may write to it upgrades it, and ",
			path, STORE_FORMAT,
			sealed ? ", and takes a whole directory of stores too" : "");
	return sealed ? DIRECTORY_SEALED : DIRECTORY_LIVE;
}

/* It overwrites an older one in place, which needs no room and is never seen half done. */
static int write_marker(int dir, const char *name, const char *text)
{
	AUTO_FD fd = openat(dir, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno;

	int length = dprintf(fd, "%s%d\n", text, STORE_FORMAT);

	return length < 0 || ftruncate(fd, length) || fsync(fd) ? errno : 0;
}

int directory_mark(int dir, bool sealed)
{
	return write_marker(dir, MARKER, sealed ? SEALED_TEXT : MARKER_TEXT);
}

/* The queue is a shared record lock, which is independent of flock(). */
int directory_queue(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
	return fd;
}

bool directory_is_wanted(const char *path)
{
	AUTO_FD fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct flock test = { .l_type = F_WRLCK };

	return fd >= 0 && !fcntl(fd, F_OFD_GETLK, &test) && test.l_type != F_UNLCK;
}

int directory_lock(const char *path, bool wait, struct error *err)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return failed(path, err);

	AUTO_FD UNUSED queued = wait ? directory_queue(path) : -1;

	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX | (wait ? 0 : LOCK_NB)))) {
		int failure = error_set(err, errno, "%s: cannot lock the store: %s", path,
					strerror(errno));

		close(fd);
		fd = failure;
	}
	return fd;
}

/* Whether the directory is empty, or holds only the start of a store. */
static bool is_vacant(const char *path)
{
	DIR *dir = opendir(path);
	bool unfinished = false;
	bool database = false;
	bool other = !dir;

	for (struct dirent *e; !other && (e = readdir(dir));) {
		if (!strcmp(e->d_name, UNFINISHED))
			unfinished = true;
		else if (!strcmp(e->d_name, "data.mdb") || !strcmp(e->d_name, "lock.mdb"))
			database = true;
		else
			other = strcmp(e->d_name, ".") != 0 && strcmp(e->d_name, "..") != 0 &&
				strcmp(e->d_name, "lost+found") != 0;
	}
	if (dir)
		closedir(dir);
	return !other && (unfinished || !database);
}

static int create_locked(const char *path, int dir, int (*fill)(const char *, struct error *),
			 struct error *err)
{
	int code = write_marker(dir, UNFINISHED, MARKER_TEXT);

	if (code)
		return filesystem_failed(path, code, err);
	unlinkat(dir, "data.mdb", 0);
	TRY(fill(path, err));
	if (renameat(dir, UNFINISHED, dir, MARKER) || fsync(dir))
		return failed(path, err);
	return 0;
}

void directory_make_parents(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		if (!slash[strspn(slash, "/")])
			break;
		*slash = '\0';
		mkdir(copy, 0777); /* if this fails, so does the store's own mkdir */
		*slash = '/';
	}
}

int directory_create(const char *path, int (*fill)(const char *path, struct error *err),
		     struct error *err)
{
	directory_make_parents(path);
	if (mkdir(path, 0700) && errno != EEXIST)
		return errno == ENOSPC || errno == EDQUOT || errno == EROFS
			       ? failed(path, err)
			       : error_set(err, errno, "%s: cannot create the store: %s", path,
					   strerror(errno));
	if (!is_vacant(path))
		return 0;

	AUTO_FD dir = directory_lock(path, true, err);

	TRY(dir);
	return is_vacant(path) ? create_locked(path, dir, fill, err) : 0;
}
