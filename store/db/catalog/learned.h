/* What `learn` stored: a vocabulary and a model of normal lines, which are replaced together. */
#pragma once

#include "db/snapshot/snapshot.h"

enum learned_part { LEARNED_VOCABULARY, LEARNED_NORMAL, LEARNED_PARTS };

/* Zero is empty. */
struct learned {
	int64_t batch_time;
	struct buf from; /* the path of the selection */
	uint64_t lines;  /* in it */
	struct buf file; /* that the vocabulary came from; empty if it was trained */
	uint64_t pieces;
	uint64_t digest; /* of the parts */
	struct buf parts[LEARNED_PARTS];
};

void learned_release(struct learned *learned);
#define AUTO_LEARNED AUTO(learned_release) struct learned

/*
 * 1 and the newest record with its first `parts` parts, or 0 if nothing was learned. The store
 * keeps no earlier record, so this one may be newer than the caller's snapshot.
 */
int learned_get(const struct snapshot *snapshot, unsigned parts, struct learned *out,
		struct error *err);

/* For people: "from 2,000 lines of all, with 1,384 pieces". */
void learned_describe(const struct learned *learned, struct buf *out);

struct changes;

void learned_put(struct changes *changes, const struct learned *learned, int64_t batch_time);
