#include "db/disk/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/fd.h"
#include "base/slice.h"
#include "db/disk/directory.h"
#include "db/disk/filesystem.h"

static const char *const files[] = { "data.mdb", "format" };

static int failed(const struct staging *s, int code, struct error *err)
{
	if (code == ENOTEMPTY || code == EEXIST || code == ENOTDIR)
		return error_set(err, EEXIST,
				 "%s: is in the way; name a new or empty directory for the copy",
				 s->name);
	if (code == EBUSY)
		return error_set(err, EBUSY, "%s: is a mount point; name a directory inside it",
				 s->name);
	if (code == ENOSPC || code == EDQUOT)
		return filesystem_failed(s->name, code, err);
	return error_set(err, code, "%s: cannot write the copy: %s", s->name, strerror(code));
}

/* 0, or the errno with which renaming a directory to the destination would fail. */
static int obstacle(const struct staging *s)
{
	struct stat own;
	struct stat parent;

	if (lstat(s->dest, &own))
		return errno == ENOENT ? 0 : errno;
	if (!S_ISDIR(own.st_mode))
		return EEXIST;
	if (!stat(s->parent, &parent) && parent.st_dev != own.st_dev)
		return EBUSY;

	DIR *dir = opendir(s->dest);
	int code = 0;

	if (!dir)
		return errno;
	for (struct dirent *e; !code && (e = readdir(dir));)
		if (strcmp(e->d_name, ".") != 0 && strcmp(e->d_name, "..") != 0)
			code = ENOTEMPTY;
	closedir(dir);
	return code;
}

static void remove_store(const char *path)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (dir < 0)
		return;
	for (size_t i = 0; i < COUNT_OF(files); i++)
		unlinkat(dir, files[i], 0);
	close(dir);
	rmdir(path);
}

/* It is renamed first, so that a process that still works on it cannot publish half of it. */
static void remove_leftover(const struct staging *s, const char *prefix, const char *name)
{
	AUTO_FREE char *path = xprintf("%s/%s", s->parent, name);
	AUTO_FREE char *doomed = xprintf("%s/%s-old", s->parent, prefix);

	remove_store(doomed);
	if (!rename(path, doomed))
		remove_store(doomed);
}

static void remove_leftovers(const struct staging *s, const char *prefix)
{
	DIR *dir = opendir(s->parent);

	if (!dir)
		return;
	for (struct dirent *e; (e = readdir(dir));)
		if (slice_starts(slice_of(e->d_name), slice_of(prefix)))
			remove_leftover(s, prefix, e->d_name);
	closedir(dir);
}

int staging_open(struct staging *s, const char *dest, struct error *err)
{
	AUTO_FREE char *real = realpath(dest, NULL);
	AUTO_FREE char *for_parent = xstrdup(real ? real : dest);
	AUTO_FREE char *for_base = xstrdup(for_parent);
	const char *base = basename(for_base);

	if (!*dest)
		return error_set(err, EINVAL, "the name for the copy is empty");
	s->name = dest;
	s->parent = xstrdup(dirname(for_parent));
	s->dest = xprintf("%s/%s", s->parent, base);
	directory_make_parents(s->dest);

	int code = obstacle(s);

	if (code)
		return failed(s, code, err);

	/* The destination's own name may be too long to add to. */
	AUTO_FREE char *prefix = xprintf(".tallyfs-partial-%016llx",
					 (unsigned long long)slice_hash(slice_of(base), 0));
	AUTO_FREE char *path = xprintf("%s/%s-XXXXXX", s->parent, prefix);

	remove_leftovers(s, prefix);
	if (!mkdtemp(path))
		return failed(s, errno, err);
	s->path = TAKE(path);
	return 0;
}

/* Gives 0 or an errno. Where the model's group cannot be had, the other group gets no more. */
static int take_after(int fd, const char *model, const char *name, mode_t kept, mode_t added)
{
	AUTO_FREE char *path = xprintf("%s/%s", model, name);
	struct stat st;

	if (stat(path, &st))
		return errno;

	mode_t mode = (st.st_mode & kept) | added;

	if (fchown(fd, st.st_uid, st.st_gid) && fchown(fd, (uid_t)-1, st.st_gid))
		mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
	/* A filesystem that has no modes refuses, and is as private as it was mounted. */
	if (fchmod(fd, mode) && errno != EPERM && errno != ENOTSUP && errno != ENOSYS)
		return errno;
	return fsync(fd) && errno != EINVAL ? errno : 0;
}

static int finish_files(int dir, const char *model, bool sealed)
{
	int code = directory_mark(dir, sealed);

	for (size_t i = 0; i < COUNT_OF(files) && !code; i++) {
		AUTO_FD fd = openat(dir, files[i], O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			return errno;
		code = take_after(fd, model, files[i], 0444, sealed ? 0400 : 0600);
	}
	return code ? code : take_after(dir, model, ".", 0755, 0700);
}

int staging_publish(struct staging *s, const char *model, bool sealed, struct error *err)
{
	AUTO_FD dir = open(s->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int code = dir < 0 ? errno : finish_files(dir, model, sealed);

	if (!code && rename(s->path, s->dest))
		code = errno;
	if (code && access(s->path, F_OK))
		return error_set(err, EEXIST, "%s: another command has begun to write a copy there",
				 s->name);
	if (code)
		return failed(s, code, err);
	free(TAKE(s->path));

	AUTO_FD parent = open(s->parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (parent < 0) /* one may write to a directory without being allowed to read it */
		return 0;
	return fsync(parent) && errno != EINVAL ? failed(s, errno, err) : 0;
}

void staging_release(struct staging *s)
{
	if (s->path)
		remove_store(s->path);
	free(s->path);
	free(s->dest);
	free(s->parent);
}
