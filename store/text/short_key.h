/* A short word as two numbers, for the small caches that stand before a table of words. */
#pragma once

#include "base/slice.h"

enum { SHORT_KEY_BYTES = 16 };

/* The word with zeros after it. No word holds a NUL. */
struct short_key {
	uint64_t low, high;
};

/* The word has at most SHORT_KEY_BYTES, and that many can be read from its start. */
static inline struct short_key short_key_of(struct slice word)
{
	static const signed char masks[2 * SHORT_KEY_BYTES] = { -1, -1, -1, -1, -1, -1, -1, -1,
								-1, -1, -1, -1, -1, -1, -1, -1 };
	struct short_key key;
	struct short_key mask;

	memcpy(&key, word.ptr, SHORT_KEY_BYTES);
	memcpy(&mask, masks + SHORT_KEY_BYTES - word.len, SHORT_KEY_BYTES);
	return (struct short_key){ key.low & mask.low, key.high & mask.high };
}

/* Use its top bits. */
static inline uint64_t short_key_hash(struct short_key key)
{
	return (key.low + key.high * 31) * UINT64_C(0x9e3779b97f4a7c15);
}
