/*
 * Finds the words that vary, though they do not look like variables. Each shape votes for the more
 * general forms that it has, such as itself with one word masked. A form with enough votes takes
 * its place. A zeroed generaliser is empty.
 */
#pragma once

#include "text/templates/words.h"

struct generaliser {
	struct interner keys; /* hashes */
	VEC(uint32_t) values;
};

void generaliser_release(struct generaliser *g);
/* A form votes once. A full generaliser takes no more votes, which bounds its memory. */
void generaliser_add(struct generaliser *g, const struct template_words *w);

/* Masks the words that vary among these shapes and those that voted in `earlier`. */
void generaliser_mask(const struct generaliser *earlier, struct template_words *shapes,
		      size_t count);
