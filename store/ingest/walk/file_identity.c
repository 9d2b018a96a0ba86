#include "ingest/walk/file_identity.h"

#include <fcntl.h>
#include <time.h>

#include "base/clock.h"
#include "base/line.h"
#include "ingest/walk/file_status.h"

/*
 * Includes the time of birth where there is one, because an inode's number is used again, and a
 * device's may change at a reboot.
 */
uint64_t file_inode(int fd, const char *path)
{
	struct statx st;

	if (statx(fd, path, AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &st))
		return 0;

	bool has_birth = st.stx_mask & STATX_BTIME && st.stx_btime.tv_sec;
	const uint64_t facts[] = { st.stx_ino,
				   has_birth ? (uint64_t)st.stx_btime.tv_sec : st.stx_dev_major,
				   has_birth ? st.stx_btime.tv_nsec : st.stx_dev_minor };
	uint64_t hash = slice_hash((struct slice){ (const char *)facts, sizeof(facts) }, 0);

	return (hash | 1) << 32 | (uint32_t)st.stx_ino;
}

uint64_t member_inode(uint64_t archive, int64_t mtime, const char *path)
{
	return archive ? slice_hash(slice_of(path), archive + (uint64_t)mtime) | 1 : 0;
}

/* Clocks of filesystems are coarse: a file that just changed may change again unnoticed. */
uint64_t file_version(const struct stat *st)
{
	const int64_t settled = wall_clock_us() - (int64_t)2 * MICROS;
	const uint64_t facts[] = {
		st->st_dev,          st->st_ino,         st->st_size,         st->st_mtim.tv_sec,
		st->st_mtim.tv_nsec, st->st_ctim.tv_sec, st->st_ctim.tv_nsec,
	};

	if (!st->st_size || time_of_timespec(st->st_mtim) > settled ||
	    time_of_timespec(st->st_ctim) > settled)
		return 0;
	return slice_hash((struct slice){ (const char *)facts, sizeof(facts) }, 0) | 1;
}

bool was_replaced(const struct listed_file *listed, const struct stat *st)
{
	return (uint32_t)st->st_ino != listed->inode || (uint64_t)st->st_size < listed->size ||
	       (listed->age != AGE_CURRENT && (uint32_t)st->st_mtime != listed->mtime_s);
}
