/*
 * The record of some old segments in a row that share an index (db/index/index.h): how long each
 * is, what they have between them, and where the parts of the index are. Groups follow each other
 * from the store's first line on.
 */
#pragma once

#include "db/snapshot/descriptor.h"

enum {
	INDEX_KEY_BITS = 27,
	PART_CHUNK_BITS = 9, /* a part has up to 512 chunks */
	MOST_GROUP_SEGMENTS = 1 << 15,
};

/* Shared and immutable, once a snapshot has it. */
struct segment_group {
	struct shared shared;
	/*
	 * Its segments as if they were one: `id`, `lines`, `bytes`, the times, `fraction_widths`
	 * and the bounds of each table of facts that has `chunks`. The salt is the group's own, and
	 * the volume is not held.
	 */
	struct segment all;
	VEC(uint32_t) ends;     /* for each segment, the group's lines up to its end */
	VEC(uint32_t) unlisted; /* the places of segments that were damaged, and may have any key */
	uint64_t postings;
	uint32_t crowd_lengths; /* bit N: some segment has a crowd of that length */
	unsigned chunk_bits;    /* so many of a key's highest bits tell its chunk */
	uint64_t first_part;
	VEC(uint32_t) directories; /* where each part has its directory */
};

/* The store's number for the first line of the segment in this place. */
static inline uint64_t segment_group_line(const struct segment_group *group, size_t place)
{
	return group->all.id + (place ? group->ends.at[place - 1] : 0);
}

static inline uint64_t segment_group_end(const struct segment_group *group)
{
	return group->all.id + group->all.lines;
}

/* It covers nothing yet. */
struct segment_group *segment_group_new(void);
/* Widens `all` by a segment, or by the `all` of a group, that follows it. */
void segment_group_widen(struct segment_group *group, const struct segment *next);

/* Appends the start of the record, which follows from the segments' descriptors. */
void segment_group_encode_segments(struct buf *out, const struct segment_group *group);

struct changes;
struct snapshot;
struct txn;

void segment_group_put(struct changes *changes, const struct segment_group *group);
void segment_group_delete(struct changes *changes, const struct segment_group *group);
/* Its parts lie among the segments' values, right after the first segment's. */
struct db_key index_part_key(const struct segment_group *group, size_t part);

/*
 * Gives the snapshot its groups, sharing those that `earlier` has, unless that is NULL. The list
 * ends before a record that is damaged.
 */
void segment_groups_load(struct snapshot *snapshot, const struct snapshot *earlier,
			 struct txn *txn);
