/*
 * The values that a group's index is stored in. Its postings, which say that a segment has a key,
 * lie in chunks by the key's highest bits, and the chunks in parts of about a megabyte. The last
 * part has the range of each crowd (db/segment/token_filter.h), whose tokens have no postings.
 *
 * A part is laid out like a segment that has only a filter, and is read and written as one.
 */
#pragma once

#include "db/codec/bits.h"
#include "db/segment/token_filter.h"

/*
 * A segment's filter goes by the highest bits of a hash, and this by all of them. So a segment that
 * the index names needlessly is still likely to be ruled out by its filter.
 */
static inline uint32_t index_key(uint32_t hash)
{
	return hash * 0x9e3779b1 >> (32 - INDEX_KEY_BITS);
}

static inline uint32_t index_chunk_of(const struct segment_group *group, uint32_t key)
{
	return key >> (INDEX_KEY_BITS - group->chunk_bits);
}

/* Each is a key and the place of a segment in its group. They are in order of both. */
struct postings {
	struct filter_entry *at;
	size_t len, cap;
};

/* What a segment's crowds of one length span. */
struct index_crowd {
	uint32_t place;
	uint64_t least, greatest; /* as crowd_key() */
};

struct index_crowds {
	struct index_crowd *at;
	size_t len, cap;
};

struct env;

/* Starts the group's next part. */
void index_part_start(struct chunk_writer *part, const struct segment_group *group);
/* Adds a chunk to the part, with these postings, which all belong in it. */
void index_part_add_postings(struct chunk_writer *part, const struct segment_group *group,
			     const struct filter_entry *postings, size_t count);
void index_part_add_crowds(struct chunk_writer *part, const struct index_crowds *crowds);
/* Lists the part in the group, and stores it. Nobody reads it before the record is stored. */
int index_part_store(struct chunk_writer *part, struct segment_group *group, struct env *env,
		     struct error *err);

/* One that has no value yet. */
struct segment index_part_descriptor(const struct segment_group *group, size_t number);

/* The part of one group that was read last. Zero is none, and so is one that was released. */
struct index_part {
	struct segment value;
	size_t number_plus_one;
};

void index_part_release(struct index_part *part);
/* Has the disk start on a chunk. */
void index_prefetch(const struct segment_group *group, struct index_part *part, uint32_t chunk);
/* Appends a chunk's postings, as far as those of `last_key`. False at damage. */
bool index_read_postings(const struct segment_group *group, struct index_part *part, uint32_t chunk,
			 uint32_t last_key, struct postings *out);
/* Appends the crowds of one length, of which 0 has none. False at damage. */
bool index_read_crowds(const struct segment_group *group, struct index_part *part, uint32_t length,
		       struct index_crowds *out);
