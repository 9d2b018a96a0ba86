/*
 * Lets threads that read near each other share their blocks, so that each is decoded only once.
 * Unlike a cache, it holds no block: one leaves when its last user drops it, and its memory serves
 * the next.
 */
#pragma once

#include "db/segment/block.h"

/* Held for the caller, or NULL. */
const struct packed_block *block_in_use(const struct segment *segment, uint32_t index);
/* Takes over a decoded block. Gives it, or one that another thread was quicker to decode. */
const struct packed_block *block_put_in_use(struct packed_block *block,
					    const struct segment *segment);
