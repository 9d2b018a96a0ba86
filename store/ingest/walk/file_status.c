#include "ingest/walk/file_status.h"

#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/line.h"

#define ACCESS_LIST "system.posix_acl_access"

/* A low uid or a missing shell would not tell these from accounts that run jobs. */
static const char *const site_names[] = { "slurm", "syslog", "sgeadmin", "lsfadmin" };
static uid_t site_uids[COUNT_OF(site_names)]; /* 0 where there is no such account */

int64_t time_of_timespec(struct timespec t)
{
	const int64_t limit = INT64_MAX / MICROS - 1;

	return MIN(MAX(t.tv_sec, -limit), limit) * MICROS + t.tv_nsec / 1000;
}

static void find_site_uids(void)
{
	for (size_t i = 0; i < COUNT_OF(site_names); i++) {
		struct passwd *found = NULL;
		struct passwd entry;
		char room[4096];

		getpwnam_r(site_names[i], &entry, room, sizeof(room), &found);
		site_uids[i] = found ? found->pw_uid : 0;
	}
}

bool file_is_sites(uint32_t uid, const char *name, uint32_t mode)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (mode & S_IWOTH)
		return false;
	if (!uid || uid == geteuid())
		return true;
	pthread_once(&once, find_site_uids);
	for (size_t i = 0; i < COUNT_OF(site_names); i++)
		if (uid == site_uids[i] || (name && !strcmp(name, site_names[i])))
			return true;
	return false;
}

/* The group's bits, or an access list, can shut out some of those whom the others' bits let in. */
static bool admits_everyone(const char *path, mode_t mode, mode_t others_right)
{
	return mode & others_right && mode & others_right << 3 &&
	       getxattr(path, ACCESS_LIST, NULL, 0) <= 0;
}

/*
 * Files come directory by directory, so it keeps for a second how far the last path was open, and
 * goes on from there.
 */
bool way_is_open(const char *path)
{
	static _Thread_local struct {
		/* It ends in a slash. Every directory before the last is open to everyone. */
		char way[PATH_MAX];
		bool is_shut; /* the last directory is not */
		int64_t until_ns;
	} last;
	size_t known = 0;
	struct stat st;

	if (steady_ns() > last.until_ns) {
		last.way[0] = '\0';
		last.is_shut = false;
		last.until_ns = steady_ns() + NANOS;
	}
	while (path[known] && path[known] == last.way[known])
		known++;
	if (last.is_shut && !last.way[known])
		return false;
	for (const char *slash = path + known; (slash = strchr(slash, '/')); slash++) {
		snprintf(last.way, sizeof(last.way), "%.*s", (int)(slash + 1 - path), path);
		last.is_shut =
			stat(last.way, &st) || !admits_everyone(last.way, st.st_mode, S_IXOTH);
		if (last.is_shut)
			return false;
	}
	return true;
}

/* The path that it was opened by may have led through links. False if it has none. */
static bool find_path(int fd, char out[PATH_MAX])
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

	ssize_t len = readlink(link, out, PATH_MAX - 1);

	out[MAX(len, 0)] = '\0';
	return *out == '/';
}

struct file_status file_status_at(int fd, const struct stat *st, const char *place)
{
	struct file_status status = { time_of_timespec(st->st_mtim), st->st_uid, st->st_gid,
				      st->st_mode & ALLPERMS };
	char path[PATH_MAX];

	if (!S_ISREG(st->st_mode) && !(S_ISFIFO(st->st_mode) && find_path(fd, path)))
		status = (struct file_status){ status.mtime, geteuid(), getegid(), S_IRUSR };
	status.is_sites = file_is_sites(status.uid, NULL, status.mode);
	if (!S_ISREG(st->st_mode) || !(st->st_mode & S_IROTH) || (!place && !find_path(fd, path)))
		return status;
	place = place ? place : path;
	status.is_public = way_is_open(place) && admits_everyone(place, st->st_mode, S_IROTH);
	return status;
}

struct file_status file_status_of(int fd, const struct stat *st)
{
	return file_status_at(fd, st, NULL);
}
