/*
 * A block is some of a segment's strings. A family (db/codec/digit_family.h) is stored as one
 * stencil, and four bits for each digit in which its members differ. So any string can be had
 * without the others.
 */
#pragma once

#include <endian.h>

#include "base/cache.h"
#include "db/codec/digit_family.h"

/* Zero is empty. */
struct block_writer {
	struct buf families, text, digits;
	uint64_t digit_count;
	uint32_t strings, singles; /* the second since the last family */
};

void block_writer_release(struct block_writer *w);
void block_add_single(struct block_writer *w, struct slice text);
/* Gives the stencil as it is stored, which masks only the digits that differ, until the next call.
 */
struct slice block_add_family(struct block_writer *w, const struct interner *strings,
			      const uint32_t *members, uint32_t count, struct slice stencil);
bool block_is_full(const struct block_writer *w);
/* Appends the chunk for SECTION_DIGITS, and empties the writer. `text` is that for SECTION_BLOCKS.
 */
void block_finish(struct block_writer *w, struct buf *out);

enum { WIDEST_GAP = 8 };

/* Masked digits that follow each other in a stencil. */
struct gap {
	uint16_t place;
	uint8_t width;
	uint8_t letters; /* how far ten lies past the character after `9` */
};

/* A single string or a family. The next one says where each part ends. */
struct block_item {
	uint32_t first; /* string, within the block */
	uint32_t start; /* in the text */
	uint32_t gap;   /* in `gaps` */
	uint32_t digit; /* in `digits` */
	uint32_t width; /* the digits of one member */
};

/* Decoded, shared and immutable. */
struct packed_block {
	struct shared shared;
	uint32_t index;
	uint64_t pages;        /* a bit for each page whose lines use it */
	uint32_t first, count; /* strings: headers come first, then messages */
	struct buf text;       /* of each item, followed by LF */
	struct buf digits; /* the list of families, then two digits a byte, the earlier one low */
	VEC(struct gap) gaps;
	VEC(struct block_item) items; /* and one more for the end */
};

/* Shared. The caller sets the members up to `digits`, the last two by reading the block's chunks.
 */
struct packed_block *block_new(void);
/* Makes one that nobody else holds as new, and keeps its memory. */
void block_clear(struct packed_block *block);
/* False if they are not `count` strings. */
bool block_decode(struct packed_block *block);
size_t block_cost(const struct packed_block *block);

/* By a string's number within the block. */
static inline const struct block_item *block_item_of(const struct packed_block *block,
						     uint32_t string)
{
	const struct block_item *at = block->items.at;

	if (block->items.len > block->count)
		return at + string;
	return at + partition_point(i, block->items.len, at[i].first <= string) - 1;
}

/* With its LF. */
static inline struct slice item_text(const struct packed_block *block,
				     const struct block_item *item)
{
	return (struct slice){ block->text.at + item->start, item[1].start - item->start };
}

enum { DIGITS_AT_ONCE = 15 };

/* That many digits from this one on, the first in the lowest bits. */
static inline uint64_t block_digits(const struct packed_block *block, uint32_t digit)
{
	uint64_t word;

	memcpy(&word, block->digits.at + digit / 2, sizeof(word));
	return le64toh(word) >> digit % 2 * 4;
}

/* The first eight digits as characters, the first in the lowest byte. */
static inline uint64_t spell_digits(uint64_t digits, unsigned letters)
{
	const uint64_t ones = UINT64_MAX / 255;
	uint64_t x = (uint32_t)digits;

	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = (x | x << 4) & ones * 15;
	return x + ones * '0' + ((x + ones * 6) >> 4 & ones) * letters;
}

/* Turns a copy of the item's text, with room for WIDEST_GAP more, into one of its strings. */
static inline void item_fill_in(const struct packed_block *block, const struct block_item *item,
				uint32_t string, char *copy)
{
	const char *stencil = block->text.at + item->start;
	const struct gap *end = block->gaps.at + item[1].gap;
	uint32_t digit = item->digit + (string - item->first) * item->width;

	for (const struct gap *next = block->gaps.at + item->gap; next < end; next++) {
		struct gap gap = *next;
		uint64_t mask = UINT64_MAX >> (64 - 8 * gap.width);
		uint64_t word;

		memcpy(&word, stencil + gap.place, sizeof(word));
		word = htole64((le64toh(word) & ~mask) |
			       (spell_digits(block_digits(block, digit), gap.letters) & mask));
		memcpy(copy + gap.place, &word, sizeof(word));
		digit += gap.width;
	}
}
