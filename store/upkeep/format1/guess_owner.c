/*
 * Format 1 kept a file's path, but not its owner. The upgrade asks the filesystem, and believes
 * only what a user cannot have arranged since the file was read. Otherwise the owner stays unknown.
 */
#include "upkeep/format1/convert.h"

#include <fcntl.h>

#include "base/fd.h"
#include "ingest/walk/file_status.h"

/* -1 if it is gone, or if the path now leads through a link. */
static int open_in_place(const char *path, struct stat *st)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real && !strcmp(real, path) && !lstat(path, st)
		       ? open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC)
		       : -1;
}

/* Cuts the last name off an absolute path. False for the root. */
static bool go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!path[1])
		return false;
	slash[slash == path] = '\0';
	return true;
}

static bool is_shared(const struct stat *st)
{
	return st->st_mode & (S_IWGRP | S_IWOTH);
}

/* In a directory such as /scratch, another user may have put a file of their own in its place. */
static bool may_be_replaced(const char *path, const struct stat *file, int64_t read_at)
{
	AUTO_FREE char *parent = xstrdup(path);
	struct stat st;

	go_up(parent);
	return file->st_ctime > read_at && (stat(parent, &st) || is_shared(&st));
}

static void set_owner(struct origin *origin, struct file_status status)
{
	origin->uid = status.uid;
	origin->gid = status.gid;
	origin->mode = status.mode;
	origin->is_sites = status.is_sites;
	origin->is_public = status.is_public;
}

static void set_private(struct origin *origin, uid_t uid, gid_t gid)
{
	set_owner(origin,
		  (struct file_status){ 0, uid, gid, S_IRUSR, file_is_sites(uid, NULL, S_IRUSR) });
}

/*
 * A file that is gone was the user's whose directory or archive it lay in. It was the site's only
 * if its own directory is, since a home that is gone too lay in the site's /home.
 */
static void guess_by_place(struct origin *origin)
{
	AUTO_FREE char *path = xstrdup(origin->path);
	struct stat st;

	for (int levels = 1; go_up(path); levels++) {
		AUTO_FD fd = open_in_place(path, &st);

		if (fd < 0)
			continue;
		if (!is_shared(&st) && (!file_is_sites(st.st_uid, NULL, st.st_mode) ||
					(levels == 1 && S_ISDIR(st.st_mode))))
			set_private(origin, st.st_uid, st.st_gid);
		return;
	}
}

void guess_owner(struct origin *origin, int64_t read_at)
{
	struct stat st;

	if (*origin->path != '/') { /* a pipe, which only those who run the store can have fed */
		set_private(origin, geteuid(), getegid());
		return;
	}

	AUTO_FD fd = open_in_place(origin->path, &st);

	if (fd < 0 || !S_ISREG(st.st_mode)) {
		guess_by_place(origin);
		return;
	}

	struct file_status status = file_status_of(fd, &st);

	if (status.is_sites || !may_be_replaced(origin->path, &st, read_at))
		set_owner(origin, status);
}
