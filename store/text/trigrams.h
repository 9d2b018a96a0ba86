/* A sketch of the runs of three characters in a short text, which rules out most searches in it. */
#pragma once

#include "base/slice.h"

/* Zero is empty. */
struct trigrams {
	uint64_t bits[16];
};

/* Two bits of one word. With one, a trigram that most texts have would hide another for good. */
struct trigram_bits {
	uint32_t word;
	uint64_t mask;
};

/* Of the last three bytes of `recent`. Gives a letter's two cases the same. */
static inline struct trigram_bits trigram_bits(uint32_t recent)
{
	uint64_t hash = ((recent | 0x202020) & 0xffffff) * 0x9e3779b97f4a7c15 >> 48;

	return (struct trigram_bits){ (uint32_t)(hash >> 12),
				      (uint64_t)1 << hash % 64 | (uint64_t)1 << hash / 64 % 64 };
}

static inline void trigrams_add(struct trigrams *t, struct slice text)
{
	uint32_t recent = 0;
	uint32_t all = 0;

	for (size_t i = 0; i < text.len; i++) {
		all |= recent = recent << 8 | (unsigned char)text.ptr[i];

		struct trigram_bits bits = trigram_bits(recent);

		t->bits[bits.word] |= bits.mask;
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

		struct trigram_bits bits = trigram_bits(recent);

		if (i >= 2 && ~t->bits[bits.word] & bits.mask)
			return false;
	}
	return true;
}
