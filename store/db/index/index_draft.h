/*
 * A group's index while it is made. It is given the group's segments in order: each by itself, or
 * as a smaller group that it will replace. Each of those is a stream of postings in order of key,
 * and the draft merges them a slice of the keys at a time, so that its memory stays small.
 */
#pragma once

#include "db/index/index_parts.h"
#include "db/segment/segment_reader.h"

struct index_draft;

struct index_draft *index_draft_new(void);
void index_draft_free(struct index_draft *draft);
DEFINE_AUTO(struct index_draft, index_draft_free);
size_t index_draft_segments(const struct index_draft *draft);

/* Adds the scan's segment. If `hashes` is empty, they are found from its text. */
int index_draft_add_segment(struct index_draft *draft, struct scan *scan,
			    const struct segment_hashes *hashes, struct error *err);
/* The group must last as long as the draft. */
int index_draft_add_group(struct index_draft *draft, const struct segment_group *group,
			  struct error *err);

/*
 * Stores the parts, with numbers from *next_part on, which it raises. Then one commit stores the
 * record and deletes the groups that were added. If it is killed before, the next group takes the
 * same numbers. Can be cancelled.
 */
int index_draft_store(struct index_draft *draft, struct env *env, uint64_t *next_part,
		      struct error *err);

/* -EIO unless the stored group says all that the draft would. Can be cancelled. */
int index_draft_verify(struct index_draft *draft, const struct segment_group *stored,
		       struct error *err);
