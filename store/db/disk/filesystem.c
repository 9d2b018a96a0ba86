#include "db/disk/filesystem.h"

#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fd.h"

#define OVERRIDE "TALLYFS_FILESYSTEM"
#define INTACT "what was stored is intact, so "

enum { FUSE_TYPE = 0x65735546 };

/* By statfs's type. Their locks and shared maps are missing, or do not hold between hosts. */
static const struct {
	uint32_t type;
	const char *name;
} remote[] = {
	{ 0x6969, "NFS" },          { 0x0bd00bd0, "Lustre" },   { 0x47504653, "GPFS" },
	{ 0xff534d42, "CIFS" },     { 0xfe534d42, "SMB" },      { 0x517b, "SMB" },
	{ 0x19830326, "BeeGFS" },   { 0x00c36400, "Ceph" },     { 0xaad7aaea, "PanFS" },
	{ 0x5346414f, "AFS" },      { 0x6b414653, "AFS" },      { 0x01161970, "GFS2" },
	{ 0x7461636f, "OCFS2" },    { 0x20030528, "OrangeFS" }, { 0x18031977, "WekaFS" },
	{ 0xbeefdead, "StorNext" }, { 0x73757245, "Coda" },     { FUSE_TYPE, "FUSE" },
};

/* Containers and virtual machines reach a local disk through FUSE. */
static bool is_local_fuse(const char *path)
{
	static const char *const kinds[] = { " - fuse.fuse-overlayfs ", " - fuseblk ",
					     " - virtiofs " };
	struct stat st;
	FILE *mounts = stat(path, &st) ? NULL : fopen("/proc/self/mountinfo", "re");

	if (!mounts)
		return false;

	AUTO_FREE char *device = xprintf(" %u:%u /", major(st.st_dev), minor(st.st_dev));
	AUTO_FREE char *row = NULL;
	bool local = false;

	for (size_t room = 0; getline(&row, &room, mounts) > 0;)
		for (size_t i = 0; i < COUNT_OF(kinds); i++)
			local |= strstr(row, device) && strstr(row, kinds[i]);
	fclose(mounts);
	return local;
}

/* The name of its filesystem, or NULL if that is local. */
static const char *remote_name(const char *path)
{
	const char *told = getenv(OVERRIDE);
	AUTO_FREE char *copy = xstrdup(path);
	char *at = copy;
	struct statfs fs;

	if (told && *told)
		return strcmp(told, "local") != 0 ? told : NULL;
	for (; statfs(at, &fs); at = dirname(at))
		if (errno != ENOENT || !strcmp(at, ".") || !strcmp(at, "/"))
			return NULL;
	if (fs.f_type == FUSE_TYPE && is_local_fuse(at))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(remote); i++)
		if ((uint32_t)fs.f_type == remote[i].type)
			return remote[i].name;
	return NULL;
}

int filesystem_check_local(const char *path, struct error *err)
{
	const char *name = remote_name(path);

	if (!name)
		return 0;
	return error_set(
		err, ENOTSUP,
		"%s: this is on %s, where the locks of a live store are not safe; keep the "
		"store on a local disk, and make a copy for here with `tallyfs seal`. If "
		"only this host will ever open it, " OVERRIDE "=local overrides this",
		path, name);
}

static void report_denied(const char *store, int code, struct error *err)
{
	struct passwd entry;
	struct passwd *user = NULL;
	char room[4096];
	struct stat st;

	if (stat(store, &st) || st.st_uid == geteuid()) {
		error_format(err, code,
			     "%s: %s; check the owner and mode of the store, its files and the "
			     "directories above it (readers write to lock.mdb too)",
			     store, strerror(code));
		return;
	}
	getpwuid_r(st.st_uid, &entry, room, sizeof(room), &user);

	AUTO_FREE char *owner = user ? xstrdup(user->pw_name) : xprintf("user %u", st.st_uid);

	error_format(err, code,
		     "%s: %s: the store belongs to %s; run this as that user, or ask for a mount "
		     "with -o allow_other",
		     store, strerror(code), owner);
}

void filesystem_report(const char *store, int code, struct error *err)
{
	static const struct {
		int code;
		const char *text;
	} advice[] = {
		{ ENOSPC, "no space left on the disk; " INTACT
			  "free some space and run the command again" },
		{ EDQUOT, "the disk quota is used up; " INTACT
			  "free some space or have the quota raised, and run the command again" },
		{ EFBIG, "the store has reached the limit on a file's size; " INTACT
			 "raise ulimit -f and run the command again" },
		{ ENOMEM, "cannot map the store into memory; raise ulimit -v to the store's size "
			  "plus 256 MiB" },
		{ EROFS, "the filesystem is read-only, so a store there can be read but not "
			 "changed; remount it for writing, or use another disk" },
	};

	for (size_t i = 0; i < COUNT_OF(advice); i++) {
		if (advice[i].code == code) {
			error_format(err, code, "%s: %s", store, advice[i].text);
			return;
		}
	}
	if (code == EACCES || code == EPERM)
		report_denied(store, code, err);
	else
		error_format(err, code, "%s: %s", store, strerror(code));
}

int filesystem_short_write(const char *store, uint64_t size)
{
	enum { PROBE_BYTES = 1 << 20 };
	struct rlimit limit = { RLIM_INFINITY };

	getrlimit(RLIMIT_FSIZE, &limit);
	if (size >= limit.rlim_cur)
		return EFBIG;

	AUTO_FD fd = open(store, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	int code = fd < 0 ? errno : posix_fallocate(fd, 0, (off_t)MIN(PROBE_BYTES, limit.rlim_cur));

	return code == ENOSPC || code == EDQUOT ? code : EIO;
}
