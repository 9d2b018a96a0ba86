/* A segment's value is made of sections, and each section of chunks with their own checksums. */
#pragma once

#include "db/snapshot/cached.h"
#include "db/snapshot/snapshot.h"

/* See db/segment/segment_hashes.h. */
struct segment_hashes {
	uint32_t *at;
	size_t len, cap;
};

/* Writes one section after another. Zero is empty. */
struct chunk_writer {
	struct segment segment;
	struct buf value;
	VEC(uint32_t) starts; /* of the open section's chunks */
	struct segment_hashes hashes;
};

void chunk_writer_release(struct chunk_writer *w);
/* Adds a chunk to the section. One that is compressed already, or too small, is `plain`. */
void chunk_add(struct chunk_writer *w, enum section_id id, struct slice bytes, bool plain);
/* Adds plain chunks, which lie one after another in `bytes`. */
void chunks_add(struct chunk_writer *w, enum section_id id, struct slice bytes,
		const uint32_t *ends, size_t count);
void chunk_end_section(struct chunk_writer *w, enum section_id id);

/* Replaces `out` by a chunk's bytes, with room for TEXT_SLACK more. */
int chunk_read(struct store *store, const struct segment *segment, enum section_id id,
	       uint32_t index, struct buf *out, struct error *err);

/* For many chunks of one section: keeps what it has read of the file. Zero is empty. */
struct chunk_window {
	const struct segment *segment; /* set to NULL when that may have gone */
	enum section_id id;
	uint32_t first; /* the chunk that `directory` starts with */
	uint32_t start; /* of `bytes`, in the segment's value */
	uint32_t last, in_a_row;
	struct slice directory, bytes;
	struct buf directory_room, room;
};

void chunk_window_release(struct chunk_window *w);
/* As chunk_read(). False at damage. */
bool chunk_window_read(struct chunk_window *w, const struct segment *segment, enum section_id id,
		       uint32_t index, struct buf *out);
/* For a long, plain chunk, which it copies only once. Gives its bytes, in `room`; none at damage.
 */
struct slice chunk_window_take(struct chunk_window *w, const struct segment *segment,
			       enum section_id id, uint32_t index, struct buf *room);
/* Has the disk start on these chunks, with one request. */
void chunk_window_expect(struct chunk_window *w, const struct segment *segment, enum section_id id,
			 struct range chunks);

/* Whether reading would not wait for the disk, judging by the section's directory. */
bool chunk_is_cached(const struct segment *segment, enum section_id id, uint32_t index);
/* Has the disk start on a chunk, in a section whose chunks are of about one size. */
void chunk_prefetch(const struct segment *segment, enum section_id id, uint32_t index);

/* Makes the first search of the newest segments as quick as later ones. Reads nothing from disk. */
void chunks_warm(const struct snapshot *snapshot);

/* Replaces `out` by all of the segment's value, unchecked. */
int segment_value(struct store *store, const struct segment *segment, struct buf *out,
		  struct error *err);

void chunk_report(struct store *store, const struct segment *segment, struct error *err);
/* Says that the segment is damaged, and gives -EIO. */
#define segment_damaged(store, segment, err) (chunk_report(store, segment, err), -EIO)

/* A key of store_cache() for something decoded from a chunk. */
struct chunk_key {
	char kind[8];
	uint64_t salt;
	uint32_t section, index;
};

static inline struct slice chunk_key(struct chunk_key *key, const struct segment *segment,
				     enum section_id id, uint32_t index)
{
	*key = (struct chunk_key){ { CACHED_CHUNK }, segment->salt, id, index };
	return (struct slice){ (const char *)key, sizeof(*key) };
}
