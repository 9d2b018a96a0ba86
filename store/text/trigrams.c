#include "text/trigrams.h"

#include "base/alloc.h"

enum { ROWS = 16 };

/* Two bits of one word. With one, a trigram that most texts have would hide another for good. */
struct trigram_bits {
	size_t row;
	uint64_t mask;
};

/* Of the last three bytes of `recent`. Gives a letter's two cases the same. */
static inline struct trigram_bits bits_of(uint32_t recent)
{
	uint64_t hash = ((recent | 0x202020) & 0xffffff) * 0x9e3779b97f4a7c15 >> 48;

	return (struct trigram_bits){ hash / 64 / 64,
				      (uint64_t)1 << hash % 64 | (uint64_t)1 << hash / 64 % 64 };
}

void trigrams_start(struct trigrams *t, size_t count)
{
	*t = (struct trigrams){ xcalloc(count * ROWS, sizeof(*t->words)), count };
}

void trigrams_release(struct trigrams *t)
{
	free(t->words);
}

void trigrams_set(struct trigrams *t, size_t index, struct slice text)
{
	uint64_t words[ROWS] = { 0 };
	uint32_t recent = 0;
	uint32_t all = 0;

	for (size_t i = 0; i < text.len; i++) {
		all |= recent = recent << 8 | (unsigned char)text.ptr[i];

		struct trigram_bits bits = bits_of(recent);

		words[bits.row] |= bits.mask;
	}
	/* Beyond ASCII, folding may give any. */
	for (size_t row = 0; row < ROWS; row++)
		t->words[row * t->count + index] = all & 0x80 ? UINT64_MAX : words[row];
}

uint8_t *trigrams_allow(const struct trigrams *t, struct slice token)
{
	uint8_t *allowed = memset(xmalloc(t->count + 1), 1, t->count);
	uint32_t recent = 0;

	for (size_t i = 0; i < token.len && memchr(allowed, 1, t->count); i++) {
		recent = recent << 8 | (unsigned char)token.ptr[i];

		struct trigram_bits bits = bits_of(recent);
		const uint64_t *row = t->words + bits.row * t->count;

		for (size_t n = 0, count = i < 2 ? 0 : t->count; n < count; n++)
			allowed[n] &= !(~row[n] & bits.mask);
	}
	return allowed;
}
