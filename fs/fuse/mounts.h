/* What is mounted where, and unmounting. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

#define MOUNT_SUBTYPE "tallyfs"

struct mount_point {
	char path[PATH_MAX]; /* absolute, without links */
	char type[64];       /* of the topmost filesystem mounted just there, or "" */
	bool is_fuse, is_ours;
	bool is_dead; /* FUSE, and its daemon has gone */
};

/* Also works where a daemon has died, and stat and realpath fail. */
int mount_point_inspect(const char *dir, struct mount_point *out, struct error *err);

/* Asks nothing of the daemon, so the daemon may call it. 0 if it is not known. */
dev_t mount_device(const char *dir);
/* Makes the kernel read a cached file in requests of 1 MiB. Only root can; others keep 128 KiB. */
void mount_raise_readahead(dev_t device);

/* Fails with -EBUSY if the mount is in use, unless it is dead. */
int mount_point_unmount(const struct mount_point *point, struct error *err);
