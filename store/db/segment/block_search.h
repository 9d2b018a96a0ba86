/* Finds a token, or a part of one, in a block without spelling out its families. */
#pragma once

#include "db/segment/block.h"
#include "text/match.h"

struct block_needle {
	struct slice text; /* folded, and all of token characters */
	enum match_kind kind;
	struct matcher *matcher; /* for the same */
	uint8_t steps[256]; /* Horspool's: how far it moves on, by the stencil's byte under its end
			     */
};

/* Borrows the text, which is not empty. The caller frees the matcher. */
void block_needle_start(struct block_needle *needle, struct slice text, enum match_kind kind);

/* Sets the byte of each string that holds it, by its number within the block. Whether any does. */
bool block_search(const struct packed_block *block, const struct block_needle *needle, char *marks);
