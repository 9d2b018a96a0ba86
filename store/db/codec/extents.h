/* Codes a segment's extents. One that goes on where its source left off takes about a byte. */
#pragma once

#include "base/wire.h"

/* Consecutive lines of a segment that come from one file. */
struct extent {
	uint32_t start, count; /* within the segment */
	uint32_t source, file;
	uint64_t number; /* of the first line within its source, from 1 */
};

/* Bytes that are the same for all extents of one file. They lie in the extent. */
static inline struct slice extent_file_key(const struct extent *extent)
{
	return (struct slice){ (const char *)&extent->source, 2 * sizeof(uint32_t) };
}

enum { EXTENT_SLOTS = 256 };

/* Zero is the start of a segment. */
struct extent_coder {
	struct {
		uint32_t file;
		uint64_t number;
	} next[EXTENT_SLOTS]; /* by source */
	uint64_t lines;
};

static inline void extent_passed(struct extent_coder *c, const struct extent *extent)
{
	c->next[extent->source % EXTENT_SLOTS].file = extent->file;
	c->next[extent->source % EXTENT_SLOTS].number = extent->number + extent->count;
	c->lines += extent->count;
}

static inline void put_extent(struct extent_coder *c, struct buf *out, const struct extent *extent)
{
	uint32_t slot = extent->source % EXTENT_SLOTS;
	bool jumps = extent->file != c->next[slot].file || extent->number != c->next[slot].number;

	put_uint(out, (uint64_t)extent->count << 1 | jumps);
	put_uint(out, extent->source);
	if (jumps) {
		put_uint(out, extent->file);
		put_uint(out, extent->number);
	}
	extent_passed(c, extent);
}

static inline struct extent get_extent(struct extent_coder *c, struct wire *in)
{
	uint64_t head = get_uint(in);
	struct extent extent = { (uint32_t)c->lines, (uint32_t)(head >> 1) };

	extent.source = (uint32_t)get_uint(in);
	extent.file = c->next[extent.source % EXTENT_SLOTS].file;
	extent.number = c->next[extent.source % EXTENT_SLOTS].number;
	if (head & 1) {
		extent.file = (uint32_t)get_uint(in);
		extent.number = get_uint(in);
	}
	extent_passed(c, &extent);
	return extent;
}
