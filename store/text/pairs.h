/* The pairs of neighbouring characters in a long text, which rule out most searches in it at once.
 */
#pragma once

#include "base/slice.h"

/* Zero is empty. */
struct pairs {
	bool seen[64][64];
	bool beyond_ascii; /* so folding may give any pair */
};

/* Gives a letter's two cases one number. */
static inline unsigned pair_code(char c)
{
	return (c & 0x1f) | (c & 0x40) >> 1;
}

static inline void pairs_add(struct pairs *pairs, struct slice text)
{
	unsigned bits = 0;

	for (size_t i = 0; i + 1 < text.len; i++) {
		pairs->seen[pair_code(text.ptr[i])][pair_code(text.ptr[i + 1])] = true;
		bits |= (unsigned char)text.ptr[i];
	}
	pairs->beyond_ascii |= bits >= 0x80;
}

/* False only if the text cannot hold this part of a token, in any case. */
static inline bool pairs_allow(const struct pairs *pairs, struct slice token)
{
	for (size_t i = 0; i + 1 < token.len && !pairs->beyond_ascii; i++)
		if (!pairs->seen[pair_code(token.ptr[i])][pair_code(token.ptr[i + 1])])
			return false;
	return true;
}
