/* Looks for several bytes, or for short sequences, in one pass over a text. */
#pragma once

#include "base/alloc.h"
#include "base/simd.h"

enum { LONGEST_SIGN = 8 };

/* Sets the lanes at which a sign starts. A NUL is part of no sign. */
typedef lane_flags sign_test(const char *at);

/* Whether the text has a sign, for a test that reads `sign_len` bytes for each lane. */
static inline __attribute__((always_inline)) bool slice_has_sign(struct slice text, size_t sign_len,
								 sign_test *test)
{
	size_t window = LANES + sign_len - 1;

	if (text.len < window) {
		char padded[LANES + LONGEST_SIGN];

		return text.len >= sign_len &&
		       lanes_bits(test(lanes_source(text, 0, padded, sizeof(padded))));
	}

	const char *last = slice_end(text) - window;
	const char *at = text.ptr;

	for (; last - at > LANES; at += 2 * LANES)
		if (lanes_bits(test(at) | test(at + LANES)))
			return true;
	return lanes_bits(test(MIN(at, last)) | test(last));
}
