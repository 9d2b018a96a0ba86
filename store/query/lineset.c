#include "query/lineset.h"

#include "base/vectorised.h"

#include <endian.h>

void lineset_none(struct lineset *set, const struct segment *segment)
{
	set->size = segment_pages(segment) * PAGE_WORDS;
	memset(set->words, 0, set->size * sizeof(*set->words));
}

void lineset_all(struct lineset *set, const struct segment *segment)
{
	uint32_t full = segment->lines / 64;

	set->size = segment_pages(segment) * PAGE_WORDS;
	memset(set->words, 0xff, full * sizeof(*set->words));
	memset(set->words + full, 0, (set->size - full) * sizeof(*set->words));
	lineset_add_range(set, full * 64, segment->lines);
}

void lineset_copy(struct lineset *set, const struct lineset *from)
{
	set->size = from->size;
	memcpy(set->words, from->words, from->size * sizeof(*set->words));
}

void lineset_add_range(struct lineset *set, uint32_t start, uint32_t end)
{
	while (start < end) {
		uint32_t n = MIN(end - start, 64 - start % 64);

		set->words[start / 64] |= UINT64_MAX >> (64 - n) << start % 64;
		start += n;
	}
}

static bool keep_flipped(struct lineset *set, const struct lineset *other, uint64_t flip)
{
	uint64_t any = 0;

	for (uint32_t w = 0, size = set->size; w < size; w++)
		any |= set->words[w] &= other->words[w] ^ flip;
	return any;
}

bool lineset_keep(struct lineset *set, const struct lineset *other)
{
	return keep_flipped(set, other, 0);
}

bool lineset_remove_all(struct lineset *set, const struct lineset *other)
{
	return keep_flipped(set, other, UINT64_MAX);
}

uint32_t lineset_count(const struct lineset *set)
{
	uint32_t count = 0;

	for (uint32_t w = 0; w < set->size; w++)
		count += (uint32_t)__builtin_popcountll(set->words[w]);
	return count;
}

bool lineset_page_any(const struct lineset *set, uint32_t page)
{
	uint64_t any = 0;

#pragma GCC unroll 16
	for (size_t w = 0; w < PAGE_WORDS; w++)
		any |= set->words[(size_t)page * PAGE_WORDS + w];
	return any;
}

uint64_t lineset_pages(const struct lineset *set)
{
	uint64_t pages = 0;

	for (uint32_t page = 0; page < set->size / PAGE_WORDS; page++)
		pages |= (uint64_t)lineset_page_any(set, page) << page;
	return pages;
}

void lineset_keep_pages(struct lineset *set, uint64_t pages)
{
	for (size_t page = 0; page < set->size / PAGE_WORDS; page++)
		if (!(pages >> page & 1))
			memset(&set->words[page * PAGE_WORDS], 0, PAGE_WORDS * sizeof(*set->words));
}

bool lineset_keep_page(struct lineset *set, uint32_t page, const uint8_t *hits)
{
	for (uint32_t w = 0; w < PAGE_WORDS; w++) {
		uint64_t word = 0;

		for (unsigned shift = 0; shift < 64; shift += 8, hits += 8) {
			uint64_t eight;

			/* The product gathers the low bit of each byte in its top byte. */
			memcpy(&eight, hits, sizeof(eight));
			word |= le64toh(eight) * 0x0102040810204080 >> 56 << shift;
		}
		set->words[page * PAGE_WORDS + w] &= word;
	}
	return lineset_page_any(set, page);
}

bool lineset_keep_bits(struct lineset *set, uint32_t page, const uint64_t *hits)
{
	uint64_t any = 0;

	for (uint32_t w = 0; w < PAGE_WORDS; w++)
		any |= set->words[page * PAGE_WORDS + w] &= hits[w];
	return any;
}

VECTORISED uint64_t lineset_sum_page(const struct lineset *set, uint32_t from,
				     const uint32_t *values)
{
	uint64_t mask = UINT64_MAX << from % 64;
	uint64_t sum = 0;

	for (uint32_t w = from / 64; w < (from / PAGE_LINES + 1) * PAGE_WORDS;
	     w++, mask = UINT64_MAX) {
		const uint32_t *some = values + (size_t)(w % PAGE_WORDS) * 64;
		uint64_t bits = set->words[w] & mask;

		for (uint64_t i = 0; bits && i < 64; i++)
			sum += some[i] & -(bits >> i & 1);
	}
	return sum;
}
