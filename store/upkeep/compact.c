#include "upkeep/compact.h"

#include <sys/statvfs.h>

#include "base/units.h"
#include "db/disk/swap.h"
#include "upkeep/rewrite.h"

/* An estimate. If it is too low, the copy fails and is removed. */
static uint64_t copy_bytes(const struct snapshot *snapshot)
{
	enum { EMPTY_STORE = 128 << 10, EACH_SOURCE = 256 };
	uint64_t bytes = 0;

	vec_each(segment, &snapshot->segments)
		bytes += (uint64_t)segment_stored_bytes(*segment) *
			 snapshot_live_lines(snapshot, *segment) / (*segment)->lines;
	return bytes + bytes / 16 + EMPTY_STORE + (uint64_t)snapshot->source_count * EACH_SOURCE;
}

static int check_room(const struct snapshot *snapshot, struct error *err)
{
	const char *path = store_path(snapshot->store);
	uint64_t needed = copy_bytes(snapshot);
	struct statvfs disk;

	if (statvfs(path, &disk) || !disk.f_blocks || disk.f_bavail * disk.f_frsize >= needed)
		return 0;
	return error_set(err, ENOSPC,
			 "%s: compacting writes a copy of about %s, and the disk has %s free; free "
			 "some space or forget more lines first",
			 path, human_bytes(needed).text,
			 human_bytes(disk.f_bavail * disk.f_frsize).text);
}

int compact(const struct snapshot *snapshot, struct error *err)
{
	const char *path = store_path(snapshot->store);
	AUTO_FREE char *directory = NULL;

	TRY(check_room(snapshot, err));
	TRY(swap_prepare(path, &directory, err));

	int status = snapshot_rewrite(snapshot, directory, ENV_CREATE, err);

	if (status >= 0)
		return swap_commit(path, err);
	swap_settle(path, &(struct error){ 0 });
	return status;
}
