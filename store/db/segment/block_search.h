/*
 * Finds text in a block without spelling out its strings. It searches each single string, pattern
 * and form once, and looks at a variable's numbers only where a form could make a match of them.
 */
#pragma once

#include "db/segment/block.h"
#include "text/match.h"

/* Serves one thread. */
struct block_needle {
	struct slice text; /* folded, and all of is_term_byte() */
	enum match_kind kind;
	struct matcher *matcher;    /* for the same */
	size_t longest_digits;      /* in a row */
	bool is_one_token;          /* a whole one, in ASCII */
	bool is_hex;                /* it has only hexadecimal digits and x */
	bool is_number, is_address; /* as a whole token, and then this is its value: */
	uint64_t number;
	struct buf without_digits[2]; /* decimal ones, and hexadecimal ones */

	struct buf scratch;
	VEC(struct form_verdict {
		uint64_t least, count; /* the numbers that may match; UINT64_MAX of them is all */
	}) verdicts;
	/* For a hexadecimal form: its number may match if it has the digits of one of these.
	 */
	VEC(struct hex_placing { uint64_t mask, digits; }) placings;
	VEC(uint32_t) members, ends; /* of the values in `scratch` */
};

/* Borrows the text, which is not empty. */
void block_needle_start(struct block_needle *needle, struct slice text, enum match_kind kind);
void block_needle_release(struct block_needle *needle);

/*
 * Sets the byte of each string that holds it, by its number within the block. Gives 1 if any does,
 * and -1 at damage.
 */
int block_search(const struct packed_block *block, const struct segment *segment,
		 struct block_needle *needle, char *marks);
