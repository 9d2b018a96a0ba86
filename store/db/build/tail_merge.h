/*
 * A small batch makes a young segment, which a writer may merge at any time. Readers copy those
 * into memory, so a merge takes nothing away from them.
 */
#pragma once

#include "db/lmdb/env.h"
#include "db/snapshot/descriptor.h"
#include "db/snapshot/snapshot.h"

bool is_small(const struct segment *segment);

/*
 * Does the next merge that is due, or makes segments old that can grow no more. Gives 1, or 0 if
 * there is nothing to do. Needs the writers' lock, and the newest snapshot.
 */
int tail_merge_step(const struct snapshot *snapshot, struct error *err);
