/* Cleans text and puts it in lower case, as HuggingFace's BertNormalizer does, for words.h. */
#pragma once

#include "base/buf.h"

/* Sixteen bytes, for the compiler's vector operations. Those outside ASCII are negative. */
typedef signed char byte_vector __attribute__((vector_size(16)));

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A bit for each byte of the result of a comparison. */
static inline unsigned byte_vector_bits(byte_vector truths)
{
#ifdef __SSE2__
	return (unsigned)_mm_movemask_epi8((__m128i)truths);
#else
	unsigned bits = 0;

	for (unsigned i = 0; i < sizeof(truths); i++)
		bits |= (truths[i] & 1u) << i;
	return bits;
#endif
}

/*
 * Appends `text` in lower case and without accents or control characters. All white space becomes
 * spaces, which are also put around ideographs and around punctuation outside ASCII.
 */
void bert_normalise(struct buf *out, struct slice text);
