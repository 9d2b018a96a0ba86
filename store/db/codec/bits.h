/* Numbers of any width one after another, each from its lowest bit on. */
#pragma once

#include <endian.h>

#include "base/buf.h"

enum { BITS_AT_ONCE = 56 };

/* How many bits the number needs. */
static inline unsigned bit_width(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* A mask of up to 64 bits. */
static inline uint64_t low_bits(unsigned width)
{
	return width ? UINT64_MAX >> (64 - width) : 0;
}

/* Set `out`; the rest starts as zero. */
struct bit_writer {
	struct buf *out;
	uint64_t pending; /* the `used` bits that do not fill a byte yet */
	unsigned used;
};

/* Appends up to BITS_AT_ONCE bits. The value has no bits beyond `width`. */
static inline void put_bits(struct bit_writer *w, uint64_t value, unsigned width)
{
	w->pending |= value << w->used;
	w->used += width;
	memcpy(buf_room(w->out, sizeof(w->pending)), &(uint64_t){ htole64(w->pending) },
	       sizeof(w->pending));
	w->out->len += w->used / 8;
	w->pending >>= w->used & ~7U;
	w->used %= 8;
}

/* As put_bits(), for up to 64 bits. */
static inline void put_wide_bits(struct bit_writer *w, uint64_t value, unsigned width)
{
	if (width > BITS_AT_ONCE) {
		put_bits(w, (uint32_t)value, 32);
		value >>= 32;
		width -= 32;
	}
	put_bits(w, value, width);
}

/* Fills the last byte with zeros. */
static inline void end_bits(struct bit_writer *w)
{
	put_bits(w, 0, (8 - w->used) % 8);
}

/* Gives at least BITS_AT_ONCE bits, starting at `bit`. Reads 8 bytes. */
static inline uint64_t bits_at(const char *bytes, size_t bit)
{
	uint64_t word;

	memcpy(&word, bytes + bit / 8, sizeof(word));
	return le64toh(word) >> bit % 8;
}

/* Gives 64 bits, starting at `bit`. Reads 12 bytes. */
static inline uint64_t wide_bits_at(const char *bytes, size_t bit)
{
	return (uint32_t)bits_at(bytes, bit) | bits_at(bytes, bit + 32) << 32;
}
