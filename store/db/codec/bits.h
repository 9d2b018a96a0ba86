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

/* The Rice code: the value's high bits as so many zeros, then a one, and its low `order` bits. */
static inline void put_rice(struct bit_writer *w, uint32_t value, unsigned order)
{
	enum { SOME_ZEROS = 24 };
	uint32_t zeros = value >> order;

	for (; zeros > SOME_ZEROS; zeros -= SOME_ZEROS)
		put_bits(w, 0, SOME_ZEROS);
	put_bits(w, ((value & low_bits(order)) << 1 | 1) << zeros, zeros + 1 + order);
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

/* Counts in bits. Input that is cut short leaves `at` beyond `end`. 8 more bytes may be read. */
struct bit_reader {
	const char *bytes;
	size_t at, end;
};

static inline uint64_t get_bits(struct bit_reader *r, unsigned width)
{
	uint64_t value = r->at < r->end ? bits_at(r->bytes, r->at) & low_bits(width) : 0;

	r->at += width;
	return value;
}

/* Moves on to the next one, or to at least the end. Gives how many zeros it passed. */
static inline uint64_t skip_zero_bits(struct bit_reader *r)
{
	size_t start = r->at;
	uint64_t bits = 0;

	while (r->at < r->end && !(bits = bits_at(r->bytes, r->at) & low_bits(BITS_AT_ONCE)))
		r->at += BITS_AT_ONCE;
	r->at += bits ? (size_t)__builtin_ctzll(bits) : 0;
	return r->at - start;
}

static inline uint64_t get_rice(struct bit_reader *r, unsigned order)
{
	uint64_t high = skip_zero_bits(r);

	r->at++;
	return high << order | get_bits(r, order);
}
