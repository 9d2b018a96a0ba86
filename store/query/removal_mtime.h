/* What mtimes must allow for when lines are gone, and a view cannot tell whether it had them. */
#pragma once

#include "db/catalog/removal_log.h"

/*
 * The latest batch that removed lines which may have been part of the basis. It is never before the
 * store's creation. A single line that an ingest removed does not count until it is dropped, as
 * that is how it completes a fragment.
 */
int latest_removal(const struct snapshot *snapshot, const struct basis *basis, int64_t *out,
		   struct error *err);

/* The same for the lines that compaction has dropped. */
static inline int64_t latest_erasure(const struct snapshot *snapshot, const struct basis *basis)
{
	return MAX(snapshot->created, removals_latest(snapshot_erased(snapshot), basis));
}
