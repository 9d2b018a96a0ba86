#include "fs/fuse/mounts.h"

#include <fcntl.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fd.h"

#define MOUNT_TABLE "/proc/self/mounts"
#define HELPER "fusermount3"

/* O_PATH asks nothing of the filesystem at the end of the path. */
static int find_path(const char *dir, char path[PATH_MAX], struct error *err)
{
	AUTO_FD fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_at_path(err, errno, dir);

	AUTO_FREE char *link = xprintf("/proc/self/fd/%d", fd);
	ssize_t len = readlink(link, path, PATH_MAX - 1);

	if (len < 0)
		return error_at_path(err, errno, link);
	path[len] = '\0';
	return 0;
}

static int find_type(struct mount_point *point, struct error *err)
{
	/* Two paths, in which a byte may be written as four. */
	enum { ROW_LIMIT = 9 * PATH_MAX };
	AUTO_FREE char *text = xmalloc(ROW_LIMIT);
	FILE *table = setmntent(MOUNT_TABLE, "re");
	struct mntent row;

	if (!table)
		return error_set(err, errno, MOUNT_TABLE ": %s", strerror(errno));
	while (getmntent_r(table, &row, text, ROW_LIMIT))
		if (!strcmp(row.mnt_dir, point->path))
			snprintf(point->type, sizeof(point->type), "%s", row.mnt_type);
	endmntent(table);
	return 0;
}

int mount_point_inspect(const char *dir, struct mount_point *out, struct error *err)
{
	struct statfs st;

	*out = (struct mount_point){ 0 };
	TRY(find_path(dir, out->path, err));
	TRY(find_type(out, err));
	out->is_fuse = !strcmp(out->type, "fuse") || slice_starts(slice_of(out->type), S("fuse."));
	out->is_ours = !strcmp(out->type, "fuse." MOUNT_SUBTYPE);
	out->is_dead = out->is_fuse && statfs(out->path, &st) &&
		       (errno == ENOTCONN || errno == ECONNABORTED);
	return 0;
}

dev_t mount_device(const char *dir)
{
	struct statx st;

	return statx(AT_FDCWD, dir, AT_STATX_DONT_SYNC, 0, &st)
		       ? 0
		       : makedev(st.stx_dev_major, st.stx_dev_minor);
}

void mount_raise_readahead(dev_t device)
{
	AUTO_FREE char *path =
		xprintf("/sys/class/bdi/%u:%u/read_ahead_kb", major(device), minor(device));
	FILE *setting = fopen(path, "r+e");

	if (setting) {
		fputs("1024\n", setting);
		fclose(setting);
	}
}

/* Starts the helper with its standard error on `report`. Returns an errno. */
static int start_helper(const struct mount_point *point, int report, pid_t *pid)
{
	char *words[] = { HELPER, point->is_dead ? "-uz" : "-u", "--", (char *)point->path, NULL };
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, report, STDERR_FILENO);

	int cause = posix_spawnp(pid, HELPER, &actions, NULL, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	return cause;
}

static int refuse_busy(const struct mount_point *point, struct error *err)
{
	return error_set(err, EBUSY,
			 "%s is busy: a process has a file open there or works in it; "
			 "`fuser -vm` on it shows which",
			 point->path);
}

static int unmount_as_user(const struct mount_point *point, struct error *err)
{
	AUTO_BUF said = { 0 };
	int ends[2];
	int status = -1;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return error_set(err, errno, "cannot make a pipe: %s", strerror(errno));

	int cause = start_helper(point, ends[1], &pid);

	close(ends[1]);
	for (ssize_t n; (n = read(ends[0], buf_room(&said, PIPE_BUF), PIPE_BUF)) > 0;)
		said.len += (size_t)n;
	close(ends[0]);
	if (cause)
		return error_set(err, cause, "cannot run " HELPER " (package fuse3): %s",
				 strerror(cause));
	if (waitpid(pid, &status, 0) == pid ? !status : !said.len)
		return 0;

	struct slice reason = slice_trim(buf_slice(&said));

	if (slice_ends(reason, slice_of(strerror(EBUSY))))
		return refuse_busy(point, err);
	return error_set(err, EPERM, "cannot unmount %s: %.*s", point->path, FMT(reason));
}

int mount_point_unmount(const struct mount_point *point, struct error *err)
{
	if (!umount2(point->path, UMOUNT_NOFOLLOW | (point->is_dead ? MNT_DETACH : 0)))
		return 0;
	if (errno == EPERM)
		return unmount_as_user(point, err);
	if (errno == EBUSY)
		return refuse_busy(point, err);
	return error_set(err, errno, "cannot unmount %s: %s", point->path, strerror(errno));
}
