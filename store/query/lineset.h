/* Some lines of one segment, as a bitmap. */
#pragma once

#include "db/segment/segment_reader.h"

enum { PAGE_WORDS = PAGE_LINES / 64 };

struct lineset {
	uint32_t size; /* in words, which make whole pages; the others are not initialised */
	uint64_t words[SEGMENT_LINES / 64];
};

void lineset_none(struct lineset *set, const struct segment *segment);
void lineset_all(struct lineset *set, const struct segment *segment);
void lineset_copy(struct lineset *set, const struct lineset *from);
void lineset_add_range(struct lineset *set, uint32_t start, uint32_t end);
/* These two return whether any line is left. */
bool lineset_keep(struct lineset *set, const struct lineset *other);
bool lineset_remove_all(struct lineset *set, const struct lineset *other);
uint32_t lineset_count(const struct lineset *set);
bool lineset_page_any(const struct lineset *set, uint32_t page);
/* A bit for each page that has a line. */
uint64_t lineset_pages(const struct lineset *set);
/* Empties the pages whose bit is not set. */
void lineset_keep_pages(struct lineset *set, uint64_t pages);
/* Keeps the lines of a page for which `hits`, PAGE_LINES bytes of 0 or 1, says 1. */
bool lineset_keep_page(struct lineset *set, uint32_t page, const uint8_t *hits);

/* The same for PAGE_WORDS of bits. */
bool lineset_keep_bits(struct lineset *set, uint32_t page, const uint64_t *hits);

/* Adds up the values of a page, by line % PAGE_LINES, for the set's lines from this one on. It may
 * read all PAGE_LINES. */
uint64_t lineset_sum_page(const struct lineset *set, uint32_t from, const uint32_t *values);

/* From its first to its last line in a page that has one, counted within the page. */
static inline struct range lineset_in_page(const struct lineset *set, uint32_t page)
{
	return lines_among(set->words + (size_t)page * PAGE_WORDS);
}

static inline bool lineset_has(const struct lineset *set, uint32_t line)
{
	return set->words[line / 64] >> line % 64 & 1;
}

static inline void lineset_add(struct lineset *set, uint32_t line)
{
	set->words[line / 64] |= (uint64_t)1 << line % 64;
}

static inline void lineset_remove(struct lineset *set, uint32_t line)
{
	set->words[line / 64] &= ~((uint64_t)1 << line % 64);
}

/* The first line at or after `from`, or SEGMENT_LINES. */
static inline uint32_t lineset_next(const struct lineset *set, uint32_t from)
{
	return next_line_among(set->words, set->size, from);
}

#define lineset_each(line, set) \
	for (uint32_t(line) = lineset_next(set, 0); (line) < SEGMENT_LINES; \
	     (line) = lineset_next(set, (line) + 1))

/* Visits the set's lines within one page. `break` does not end it. */
#define page_each(line, set, page) \
	for (uint32_t word_ = (page)*PAGE_WORDS; word_ < ((page) + 1) * PAGE_WORDS; word_++) \
		for (uint64_t bits_ = (set)->words[word_], (line); \
		     bits_ && ((line) = word_ * 64 + (uint32_t)__builtin_ctzll(bits_), true); \
		     bits_ &= bits_ - 1)
