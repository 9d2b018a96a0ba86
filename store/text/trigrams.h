/* A sketch of the runs of three characters in a short text, which rules out most searches in it. */
#pragma once

#include "base/slice.h"

/* Zero is empty. */
struct trigrams {
	uint64_t bits[16];
};

/* Of the last three bytes of `recent`. Gives a letter's two cases one number. */
static inline uint32_t trigram_bit(uint32_t recent)
{
	return ((recent | 0x202020) & 0xffffff) * 0x9e3779b1U >> 22;
}

static inline void trigrams_add(struct trigrams *t, struct slice text)
{
	uint32_t recent = 0;
	uint32_t all = 0;

	for (size_t i = 0; i < text.len; i++) {
		all |= recent = recent << 8 | (unsigned char)text.ptr[i];
		t->bits[trigram_bit(recent) / 64] |= (uint64_t)1 << trigram_bit(recent) % 64;
	}
	if (all & 0x80) /* beyond ASCII, folding may give any */
		memset(t->bits, 0xff, sizeof(t->bits));
}

/* False only if the text cannot hold this part of a token, in any case. */
static inline bool trigrams_allow(const struct trigrams *t, struct slice token)
{
	uint32_t recent = 0;

	for (size_t i = 0; i < token.len; i++) {
		recent = recent << 8 | (unsigned char)token.ptr[i];
		if (i >= 2 && !(t->bits[trigram_bit(recent) / 64] >> trigram_bit(recent) % 64 & 1))
			return false;
	}
	return true;
}
