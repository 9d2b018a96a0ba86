/* What mtimes must allow for when lines are gone, and a view cannot tell whether it had them. */
#pragma once

#include "db/store.h"

/*
 * The latest batch that removed lines, leaving out removals whose lines are all earlier than
 * `since` (INT64_MIN for none). It is never before the store's creation. A single line that an
 * ingest removed does not count until it is dropped, as that is how it completes a fragment.
 */
int latest_removal(const struct snapshot *snapshot, int64_t since, int64_t *out, struct error *err);

/* The same for the lines that compaction has dropped. */
static inline int64_t latest_erasure(const struct snapshot *snapshot, int64_t since)
{
	return snapshot->erased.until < since ? snapshot->created : snapshot_floor(snapshot);
}
