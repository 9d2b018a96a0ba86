/*
 * Says which text blocks may hold a token, from a few bits of its hash. It is never wrong about a
 * block that does, and names a needless one for about one token in 64.
 */
#pragma once

#include "db/segment/chunk.h"

struct filter_entry {
	uint32_t hash, block;
};

static inline uint32_t filter_hash(struct slice folded_token)
{
	return (uint32_t)(slice_hash(folded_token, 0) >> 32);
}

/* A bit for each character of a folded token that is no digit. A block has those of its numbers. */
static inline uint32_t letters_of(struct slice token)
{
	uint32_t letters = 0;

	for (size_t i = 0; i < token.len; i++)
		letters |= (uint32_t)!is_digit(token.ptr[i]) << (token.ptr[i] & 31);
	return letters;
}

/* The entries are in order of block, and are used up. */
void filter_write(struct chunk_writer *out, struct filter_entry *entries, size_t count);

struct filter_blocks {
	VEC(uint32_t) list;
	struct buf scratch;
	struct chunk_window window;
	uint64_t looked_ahead; /* to this line of the store */
};

void filter_blocks_release(struct filter_blocks *blocks);
/* Replaces the list by the candidates, in order. One list serves one hash, segment after segment.
 */
int filter_find(const struct snapshot *snapshot, const struct segment *segment, uint32_t hash,
		struct filter_blocks *blocks, struct error *err);
