/* A path is walked with descriptors, so that no link can be swapped in after it was judged. */
#include "ingest/walk/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif

#include "base/buf.h"
#include "base/fd.h"
#include "ingest/walk/file_status.h"

enum { MOST_LINKS = 40, LINK_REFUSED = EKEYREJECTED };
enum { DIRECTORY_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC };

#define SEVERAL_USERS ((uid_t)-1)

/* libc has it, but only libcap's header declares it. */
int capget(cap_user_header_t header, cap_user_data_t data);

struct trail {
	int fd;            /* as far as it has got */
	char *path, *rest; /* what is left, with the links so far put in */
	int links;
	uid_t user;      /* whose links it has followed, or 0 */
	bool is_shut_in; /* a directory after one of them may be closed to that user */
};

static void trail_release(struct trail *t)
{
	int cause = errno;

	fd_close(&t->fd);
	free(t->path);
	errno = cause;
}

static bool reads_everything(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return capget(&header, sets) ||
	       sets[0].effective & (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH);
}

/* Takes a descriptor, or the -1 of a failure. */
static bool move_to(struct trail *t, int fd)
{
	struct stat st;

	if (fd < 0)
		return false;
	fd_close(&t->fd);
	t->fd = fd;
	if (t->user)
		t->is_shut_in |= fstat(fd, &st) || (S_ISDIR(st.st_mode) && st.st_uid != t->user &&
						    !(st.st_mode & S_IXOTH));
	return true;
}

/* Goes on with this path, and then with what was left. */
static bool turn_to(struct trail *t, const char *path)
{
	char *joined = xconcat(path, t->rest ? t->rest : "");

	free(t->path);
	t->path = t->rest = joined;
	return (*path != '/' && t->fd >= 0) ||
	       move_to(t, open(*path == '/' ? "/" : ".", DIRECTORY_FLAGS));
}

static bool follow_link(struct trail *t, const char *name, int flags)
{
	AUTO_FD link = openat(t->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX + 1] = { 0 };
	struct statfs fs;
	struct stat st;

	if (link < 0 || fstat(link, &st))
		return false;
	if (!S_ISLNK(st.st_mode) || ++t->links > MOST_LINKS) {
		errno = S_ISLNK(st.st_mode) ? ELOOP : ENOTDIR;
		return false;
	}
	if (st.st_uid && st.st_uid != geteuid())
		t->user = !t->user || t->user == st.st_uid ? st.st_uid : SEVERAL_USERS;
	/* A link in /proc, such as that to a pipe, may have no path. It skips directories too. */
	if (!fstatfs(link, &fs) && fs.f_type == PROC_SUPER_MAGIC) {
		t->is_shut_in |= t->user != 0;
		return move_to(t, openat(t->fd, name, flags));
	}
	return readlinkat(link, "", target, PATH_MAX) > 0 && turn_to(t, target);
}

static bool take_step(struct trail *t, int last_flags)
{
	t->rest += strspn(t->rest, "/");

	size_t len = strcspn(t->rest, "/");
	AUTO_FREE char *name = len ? slice_dup((struct slice){ t->rest, len }) : xstrdup(".");
	int flags = t->rest[len] ? DIRECTORY_FLAGS : last_flags;

	t->rest += len;
	if (move_to(t, openat(t->fd, name, flags | O_NOFOLLOW)))
		return true;
	return (errno == ELOOP || errno == ENOTDIR) && follow_link(t, name, flags);
}

/*
 * Whether a user's link leads to a file that this user could not read. Another user's file stays
 * hidden by its stored origin, but one of the site's could be shown to the link's owner.
 */
static bool borrows_rights(const struct trail *t)
{
	struct stat st;

	if (fstat(t->fd, &st))
		return true;
	if (st.st_uid == t->user || (st.st_mode & S_IROTH && !t->is_shut_in))
		return false;
	return reads_everything() || file_is_sites(st.st_uid, NULL, st.st_mode);
}

int open_without_links(UNUSED const char *path, UNUSED int flags)
{
#if defined(RESOLVE_NO_SYMLINKS) && defined(SYS_openat2)
	struct open_how how = { .flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
#else
	return -1;
#endif
}

int safe_open(const char *path, int flags)
{
	int direct = open_without_links(path, flags);

	if (direct >= 0)
		return direct;
	/*
	 * Without the right to read everything, only the last link matters, as it alone can name a
	 * file after a job.
	 */
	if (!*path || !reads_everything()) {
		int plain = open(path, flags | O_NOFOLLOW);

		if (plain >= 0 || (errno != ELOOP && errno != ENOTDIR))
			return plain;
	}

	AUTO(trail_release) struct trail t = { -1 };
	bool sound = turn_to(&t, path);

	while (sound && *t.rest)
		sound = take_step(&t, flags);
	if (!sound)
		return -1;
	if (t.user && borrows_rights(&t)) {
		errno = LINK_REFUSED;
		return -1;
	}

	int fd = t.fd;

	t.fd = -1;
	return fd;
}

const char *safe_open_failure(int cause)
{
	return cause == LINK_REFUSED
		       ? "not read, as a user's symbolic link leads to a file that is "
			 "neither theirs nor public; name the file by its own path"
		       : strerror(cause);
}
