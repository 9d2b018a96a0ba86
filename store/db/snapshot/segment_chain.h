/*
 * The memory of the descriptors that snapshots list. Each holds the one before it, so a snapshot
 * holds only its last, and taking a new one touches no old descriptor. A process keeps about a
 * thousand on the heap. Any more lie in a temporary file, which the system pages in and out.
 */
#pragma once

#include "db/snapshot/descriptor.h"

/*
 * Adds a copy of `descriptor` after *last, which may be NULL, and moves the caller's hold to it.
 * The copy takes over the descriptor's `copy`, and holds its volume.
 */
void segment_chain_add(const struct segment **last, const struct segment *descriptor);
