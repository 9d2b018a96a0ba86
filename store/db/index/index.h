/*
 * store/db/index is the index across segments. It tells a search which segments may have a token,
 * or facts of a job, so that the others are not read at all.
 *
 * Old segments are gathered in groups of 32 to some 2,000 (db/snapshot/segment_group.h), and each
 * group has an immutable index. That lists, for each key, the segments that have it, where a key is
 * 27 bits of a hash (index_parts.h). So a token costs one small read for each group. The newest
 * segments are in no group, and a small store has none. A writer adds a group when enough segments
 * have come, and merges small groups (index_keeper.h). For both it makes a draft (index_draft.h).
 *
 * The index only ever rules segments out, and their own indexes decide the rest. Where it is
 * damaged, or a merge has replaced it since the snapshot was taken, it rules out none.
 *
 * This file is the searching side.
 */
#pragma once

#include "db/snapshot/snapshot.h"

/* Some of a snapshot's segments, as a bit for each position. */
struct segment_set {
	uint64_t *words; /* to be freed */
	size_t count;    /* of the snapshot's segments */
};

/* Those from this position on. */
struct segment_set segment_set_from(const struct snapshot *snapshot, size_t first);
struct segment_set segment_set_copy(const struct segment_set *set);
void segment_set_add_all(struct segment_set *set, const struct segment_set *more);
void segment_set_remove(struct segment_set *set, size_t first, size_t end);
size_t segment_set_size(const struct segment_set *set);
/* Its first position from this one on, or else `count`. */
size_t segment_set_next(const struct segment_set *set, size_t from);

#define segment_set_each(i, set) \
	for (size_t(i) = segment_set_next(set, 0); (i) < (set)->count; \
	     (i) = segment_set_next(set, (i) + 1))

/*
 * Removes segments whose strings do not have this folded token, or whole address. It leaves those
 * that have one of these bits in `fraction_widths`, as they may hold it in some other way.
 */
void index_keep_token(const struct snapshot *snapshot, struct slice token, uint32_t fraction_widths,
		      struct segment_set *set);

/* Removes the groups whose lines all lie outside these times. */
void index_keep_times(const struct snapshot *snapshot, int64_t first, int64_t last,
		      struct segment_set *set);

/* The keys of a table of facts from `first` up to the last one that starts with `last`. */
struct fact_range {
	enum fact_table table;
	struct slice first, last;
};

/* Removes the segments that have no such key, by the index and by their bounds. */
void index_keep_facts(const struct snapshot *snapshot, struct fact_range range,
		      struct segment_set *set);
