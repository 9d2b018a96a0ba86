/* Rewrites a store without its dead lines, in as few segments as hold the rest. */
#pragma once

#include "db/writer.h"

/*
 * `snapshot` is the newest, and the caller has a writer, which is then good only for closing. Lack
 * of room (-ENOSPC) and cancellation leave the store as it was.
 */
int compact(const struct snapshot *snapshot, struct error *err);
