/*
 * Says which text blocks may hold a token, from a few bits of its hash. It is never wrong about a
 * block that does, and names a needless one for about one token in 64. An IPv4 address is in it as
 * if it were one token, beside its four numbers.
 *
 * A block with very many short tokens or numbers of one length, such as ports or counts, would be
 * named for most of them. They are left out, and the list of blocks has this crowd's range instead.
 */
#pragma once

#include "db/codec/variable.h"
#include "db/segment/chunk.h"
#include "text/token.h"

struct filter_entry {
	uint32_t hash;
	uint32_t place; /* of a block that has it; in the index across segments, of a segment */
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
		letters |= (uint32_t)(token.ptr[i] > '9' || (unsigned char)token.ptr[i] >= 0x80)
			   << (token.ptr[i] & 31);
	return letters;
}

enum { LONGEST_IN_CROWD = 24 };

/* The crowd that a token which is no word may be in: its length, or 0 for none. */
static inline uint32_t crowd_of(struct slice token)
{
	enum { SHORT = 4 };

	return token.len <= SHORT || (token.len <= LONGEST_IN_CROWD && !letters_of(token))
		       ? (uint32_t)token.len
		       : 0;
}

/* Tokens of one length are in the order of this, which is their first bytes. */
static inline uint64_t crowd_key(struct slice token)
{
	uint64_t key = 0;

	for (size_t i = 0; i < MIN(token.len, sizeof(key)); i++)
		key = key << 8 | (unsigned char)token.ptr[i];
	return key;
}

/* The address that starts with the i-th token, or nothing. */
static inline struct slice address_at(const struct tokens *tokens, size_t i)
{
	enum { PARTS = 4, LONGEST = 15 };
	struct slice first = tokens_at(tokens, i);
	uint64_t value;

	if (first.len > 3 || *slice_end(first) != '.' || i + PARTS > tokens_count(tokens) ||
	    *slice_end(tokens_at(tokens, i + 1)) != '.' ||
	    *slice_end(tokens_at(tokens, i + 2)) != '.')
		return S("");

	struct slice all = slice_between(first.ptr, slice_end(tokens_at(tokens, i + PARTS - 1)));

	return all.len <= LONGEST && address_read(all, &value) ? all : S("");
}

/* A stable sort by the bits of `hash` below `keys`. Gives whichever array holds the result. */
struct filter_entry *filter_sort(struct filter_entry *from, struct filter_entry *to, size_t count,
				 uint32_t keys);
/* The entries are in order of block, and are used up. */
void filter_write(struct chunk_writer *out, struct filter_entry *entries, size_t count);

struct filter_blocks {
	VEC(uint32_t) list;
	struct buf scratch;
	struct chunk_window window;
	uint64_t looked_ahead; /* to this line of the store */
};

void filter_blocks_release(struct filter_blocks *blocks);
/* Replaces the list by the blocks that it names, in order. One list serves one hash. */
int filter_find(const struct snapshot *snapshot, const struct segment *segment, uint32_t hash,
		struct filter_blocks *blocks, struct error *err);

struct scan;

/* The same for a token that is no word, or an address, with the blocks whose crowds may have it. */
int filter_find_number(struct scan *scan, struct slice token, struct filter_blocks *blocks,
		       struct error *err);
