/* A segment's value is made of sections, and each section of chunks with their own checksums. */
#pragma once

#include "db/store.h"

/* Writes one section after another. Zero is empty. */
struct chunk_writer {
	struct segment segment;
	struct buf value;
	VEC(uint32_t) starts; /* of the open section's chunks */
};

void chunk_writer_release(struct chunk_writer *w);
/* Adds a chunk to the section. One that is compressed already, or too small, is `plain`. */
void chunk_add(struct chunk_writer *w, enum section_id id, struct slice bytes, bool plain);
void chunk_end_section(struct chunk_writer *w, enum section_id id);

/* Replaces `out` by a chunk's bytes, with room for TEXT_SLACK more. */
int chunk_read(struct store *store, const struct segment *segment, enum section_id id,
	       uint32_t index, struct buf *out, struct error *err);

/* Replaces `out` by all of the segment's value, unchecked. */
int segment_value(struct store *store, const struct segment *segment, struct buf *out,
		  struct error *err);

void chunk_report(struct store *store, const struct segment *segment, struct error *err);
/* Says that the segment is damaged, and gives -EIO. */
#define segment_damaged(store, segment, err) (chunk_report(store, segment, err), -EIO)

/* A key of store_cache() for something decoded from a chunk. */
struct chunk_key {
	char letter[8];
	uint64_t salt;
	uint32_t section, index;
};

static inline struct slice chunk_key(struct chunk_key *key, const struct segment *segment,
				     enum section_id id, uint32_t index)
{
	*key = (struct chunk_key){ "c", segment->salt, id, index };
	return (struct slice){ (const char *)key, sizeof(*key) };
}
