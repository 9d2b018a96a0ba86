/*
 * Finds the words that vary. Each form votes for the more general forms that it has, and one with
 * enough votes takes its place. A zeroed ballot is empty.
 */
#pragma once

#include "text/templates/words.h"

struct ballot {
	struct interner keys; /* hashes */
	VEC(uint32_t) values;
};

void ballot_release(struct ballot *b);
/* A form votes once. A full ballot takes no more votes, which bounds its memory. */
void ballot_cast(struct ballot *b, const struct outline *o);

/* Masks the words that vary among these outlines and those that voted in `earlier`. */
void ballot_generalise(const struct ballot *earlier, struct outline *outlines, size_t count);
