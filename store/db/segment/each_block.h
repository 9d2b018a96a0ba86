/* Works on some of a segment's blocks, on two threads if a core is spare. */
#pragma once

#include "base/parallel_for.h"
#include "db/segment/segment_reader.h"

/* `member` is as for parallel_for(). Gives false at damage. */
typedef bool block_step(void *context, unsigned member, const struct packed_block *block);

/* Does the step once for the block with each of these indexes, in any order. */
int scan_each_block(struct scan *scan, const uint32_t *indexes, size_t count, block_step *step,
		    void *context, struct error *err);
