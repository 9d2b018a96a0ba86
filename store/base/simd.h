/* Sixteen bytes at a time, in the compiler's vectors. A comparison sets all bits of a lane. */
#pragma once

#include <endian.h>

#include "base/slice.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LANES = 16 };

typedef unsigned char byte_lanes __attribute__((vector_size(LANES)));
typedef signed char lane_flags __attribute__((vector_size(LANES)));

static inline byte_lanes lanes_at(const char *at)
{
	byte_lanes bytes;

	memcpy(&bytes, at, sizeof(bytes));
	return bytes;
}

/*
 * Gives a pointer from which `size` bytes can be read, starting with the text's byte `at`. If the
 * text ends too soon, its rest is copied into `tail` and padded with NULs.
 */
static inline const char *lanes_source(struct slice text, size_t at, char *tail, size_t size)
{
	if (at + size <= text.len)
		return text.ptr + at;
	memset(tail, 0, size);
	return memcpy(tail, text.ptr + at, text.len - at);
}

static inline lane_flags lanes_between(byte_lanes bytes, unsigned char first, unsigned char last)
{
	return (lane_flags)(bytes - first <= (unsigned char)(last - first));
}

/* Sets each lane whose byte passes is_word(). */
static inline lane_flags lanes_of_words(byte_lanes bytes)
{
	return lanes_between(bytes | 0x20, 'a', 'z') | lanes_between(bytes, '0', '9') |
	       (bytes == '_');
}

/* A bit for each lane that is set, the first lowest. */
static inline unsigned lanes_bits(lane_flags flags)
{
#ifdef __SSE2__
	return (unsigned)_mm_movemask_epi8((__m128i)flags);
#else
	const uint64_t tops = 0x8080808080808080;
	const uint64_t gather = 0x0002040810204081;
	uint64_t halves[2];

	memcpy(halves, &flags, sizeof(halves));
	return (unsigned)((le64toh(halves[0]) & tops) * gather >> 56 |
			  (le64toh(halves[1]) & tops) * gather >> 56 << 8);
#endif
}
