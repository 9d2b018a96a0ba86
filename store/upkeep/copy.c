#include "upkeep/copy.h"

#include <sys/statvfs.h>

#include "base/units.h"
#include "db/disk/filesystem.h"
#include "db/disk/staging.h"
#include "db/disk/swap.h"
#include "ingest/pipeline/pipeline.h"

/* The size is an estimate. If it is too low, the copy fails and is removed. */
static int check_room(const struct store_copy *copy, const char *directory, struct error *err)
{
	struct statvfs disk;

	if (statvfs(directory, &disk) || !disk.f_blocks ||
	    disk.f_bavail * disk.f_frsize >= copy->bytes)
		return 0;
	return error_set(err, ENOSPC,
			 "%s: no space left for a copy of the store, which needs about %s where %s "
			 "is free; free some space, as nothing was changed",
			 copy->dest ? copy->dest : copy->path, human_bytes(copy->bytes).text,
			 human_bytes(disk.f_bavail * disk.f_frsize).text);
}

static int write_copy(const struct store_copy *copy, const char *directory, enum env_mode mode,
		      struct error *err)
{
	int status = copy->write(copy->context, directory, mode, err);

	/* The hidden name means nothing to the user. */
	if (status < 0 && status != -EIO && slice_starts(slice_of(err->text), slice_of(directory)))
		return filesystem_failed(copy->dest ? copy->dest : copy->path, -status, err);
	return status;
}

static int copy_in_place(const struct store_copy *copy, struct error *err)
{
	AUTO_FREE char *directory = NULL;

	TRY(check_room(copy, copy->path, err));
	TRY(swap_prepare(copy->path, &directory, err));

	int status = write_copy(copy, directory, ENV_CREATE, err);

	if (status >= 0)
		return swap_commit(copy->path, err);
	swap_settle(copy->path, &(struct error){ 0 });
	return status;
}

int copy_store(const struct store_copy *copy, struct error *err)
{
	AUTO(staging_release) struct staging staging = { 0 };

	if (!copy->dest)
		return copy_in_place(copy, err);
	TRY(copy->sealed ? 0 : filesystem_check_local(copy->dest, err));
	TRY(staging_open(&staging, copy->dest, err));
	TRY(check_room(copy, staging.path, err));
	TRY(write_copy(copy, staging.path, ENV_SEAL, err));
	return staging_publish(&staging, copy->path, copy->sealed, err);
}

static uint64_t live_bytes(const struct snapshot *snapshot)
{
	enum { EMPTY_STORE = 128 << 10, EACH_SOURCE = 256 };
	uint64_t bytes = 0;

	vec_each(segment, &snapshot->segments)
		bytes += (uint64_t)segment_stored_bytes(*segment) *
			 snapshot_live_lines(snapshot, *segment) / (*segment)->lines;
	return bytes + bytes / 16 + EMPTY_STORE + (uint64_t)snapshot->source_count * EACH_SOURCE;
}

struct rebuild_call {
	const struct snapshot *snapshot;
	const struct rebuild_order *order;
	struct rebuild_report *report;
};

static int write_rebuilt(void *context, const char *directory, enum env_mode mode,
			 struct error *err)
{
	const struct rebuild_call *call = context;

	return rebuild_into(call->snapshot, call->order, directory, mode, call->report, err);
}

int rebuild_store(struct store *store, const char *dest, bool sealed,
		  const struct rebuild_order *order, struct rebuild_report *report,
		  struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(dest ? store_pin(store, err) : 0);
	TRY(store_snapshot(store, &snapshot, err));
	return copy_store(&(struct store_copy){ store_path(store), dest, sealed,
						live_bytes(snapshot), write_rebuilt,
						&(struct rebuild_call){ snapshot, order, report } },
			  err);
}

int extract_store(struct store *store, const char *sealed_dest, const struct id_list *extract,
		  struct error *err)
{
	/* Full segments matter more here than many threads, and each thread holds one. */
	enum { MOST_THREADS = 3, SEGMENT_TEXT = 12 << 20 };
	const struct rebuild_order order = {
		&(struct id_list){ 0 },
		{ MIN(pipeline_threads(&(struct ingest_options){ 0 }), MOST_THREADS),
		  SEGMENT_TEXT },
		.verifies = sealed_dest, /* a backup must not hide that its source is damaged */
		.extract = extract,
	};

	return rebuild_store(store, sealed_dest, true, &order, &(struct rebuild_report){ 0 }, err);
}

int compact_store(struct store *store, const char *sealed_dest, struct error *err)
{
	return extract_store(store, sealed_dest, NULL, err);
}
