/* Puts strings into a block, as db/segment/block.h reads it. */
#pragma once

#include "db/codec/variable.h"
#include "db/segment/chunk.h"

/* A segment's headers, or its messages. 32 bytes after the texts may be read. */
struct strings {
	const struct interner *texts;
	const struct patterns *patterns;
};

/* Zero is empty. */
struct block_writer {
	/*
	 * Its `forms` become the chunk of SECTION_BLOCKS, and its `lists` that of
	 * SECTION_VARIABLES.
	 */
	struct variable_writer out;
	uint32_t strings, singles; /* `singles` counts only since the last pattern */
	size_t single_bytes, spelled_bytes;
	VEC(struct slice) values;
	VEC(uint32_t) varying;
	struct buf pattern;
	const char *unpredicted; /* the last pattern that was not worth predicting */
};

void block_writer_release(struct block_writer *w);
void block_add_single(struct block_writer *w, struct slice text);
/* How many of a pattern's strings to add at once. */
uint32_t block_share(struct strings strings, const uint32_t *members, uint32_t count);
/*
 * Adds strings of one pattern. Gives that as it is stored, with the variables filled in that are
 * the same in all of them. It is valid until the next call.
 */
struct slice block_add_members(struct block_writer *w, struct strings strings,
			       const uint32_t *members, uint32_t count);
/* Whether the block should end before this many strings of one pattern, or one single string. */
bool block_is_full(const struct block_writer *w, uint32_t next);
/* For the segment's next block. */
void block_writer_clear(struct block_writer *w);
/* Ends SECTION_VARIABLES, after a chunk for each block, with one for each long list. */
void block_writer_end(struct block_writer *w, struct chunk_writer *out);
