/* Looks for several bytes in one pass over a text. */
#pragma once

#include "base/simd.h"

/* Whether the text has one of `bytes`, which should be a short literal. */
static inline bool slice_has_any(struct slice text, struct slice bytes)
{
	lane_flags found = { 0 };

	if (text.len < LANES) {
		for (size_t i = 0; i < text.len; i++)
			if (slice_has(bytes, text.ptr[i]))
				return true;
		return false;
	}
	for (size_t at = 0; at < text.len; at += LANES) {
		byte_lanes lanes =
			lanes_at(text.ptr + (at + LANES < text.len ? at : text.len - LANES));

#pragma GCC unroll 8
		for (size_t i = 0; i < bytes.len; i++)
			found |= lanes == (unsigned char)bytes.ptr[i];
	}
	return lanes_bits(found);
}
