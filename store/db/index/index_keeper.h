/*
 * Keeps the index across segments (index.h) up to date for a writer. In a live store, each 32 old
 * segments become a group, eight of those a group of 256, and eight of those one that stays. A copy
 * is written in one go, so it gets the largest groups at once and leaves no segment out.
 *
 * A writer has the hashes of the segments that it builds for nothing, and keeps them until their
 * group is made. Only those of other segments must be found from the text.
 */
#pragma once

#include "base/spool.h"
#include "db/index/index_draft.h"

enum { SMALLEST_GROUP = 32 };

/* Zero is empty. */
struct index_keeper {
	VEC(struct kept_hashes {
		uint64_t salt; /* of their segment */
		uint64_t offset, count;
	}) kept;
	struct spool hashes;
	size_t waiting; /* at least the segments since the last group, or the last failure */

	/* For a copy: */
	struct index_draft *draft;
	uint64_t next_part;
	struct error failure;
};

void index_keeper_release(struct index_keeper *w);

/* For a live store: is told of its snapshot, and then of each segment that is put. */
void index_keeper_start(struct index_keeper *w, const struct snapshot *snapshot);
void index_keeper_note(struct index_keeper *w, const struct chunk_writer *out);

/*
 * Adds a group or merges some, given the newest snapshot under the writer's lock, and gives whether
 * it did. The lines are stored whatever becomes of this, so a failure is not told: it tries again
 * after more segments.
 */
bool index_keeper_step(struct index_keeper *w, const struct snapshot *snapshot);

/* Whether a copy of this snapshot gets an index. */
static inline bool index_suits_copy(const struct snapshot *model)
{
	return model->segments.len >= SMALLEST_GROUP;
}

/* For such a copy: adds the scan's segment, and stores a group if that is large enough. */
void index_keeper_add(struct index_keeper *w, struct scan *scan,
		      const struct segment_hashes *hashes, struct env *env);
/* Stores the last group, or tells what has failed since the first. */
int index_keeper_finish(struct index_keeper *w, struct env *env, struct error *err);
