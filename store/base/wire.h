/*
 * Numbers and strings as they are stored. A decoder never reads past its input: it gives zeros
 * from then on and sets `bad`, so one check after a whole record is enough.
 */
#pragma once

#include "base/buf.h"

struct wire {
	struct slice in;
	bool bad;
};

static inline uint64_t zigzag(int64_t value)
{
	return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
	return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* LEB128. */
static inline void put_uint(struct buf *out, uint64_t value)
{
	char *at = buf_room(out, 10);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	out->len = (size_t)(at - out->at);
}

static inline void put_int(struct buf *out, int64_t value)
{
	put_uint(out, zigzag(value));
}

/* Big-endian in `width` bytes, so that keys sort as their numbers do. */
static inline void put_fixed(struct buf *out, uint64_t value, unsigned width)
{
	while (width--)
		buf_addc(out, (char)(value >> (8 * width)));
}

static inline void put_text(struct buf *out, struct slice text)
{
	put_uint(out, text.len);
	buf_add(out, text);
}

static inline struct slice get_bytes(struct wire *w, uint64_t n)
{
	if (n > w->in.len) {
		*w = (struct wire){ S(""), true };
		return w->in;
	}
	struct slice head = slice_head(w->in, n);

	w->in = slice_from(w->in, n);
	return head;
}

static inline uint64_t get_uint(struct wire *w)
{
	uint64_t value = 0;

	for (size_t i = 0; i < w->in.len && i < 10; i++) {
		unsigned char byte = (unsigned char)w->in.ptr[i];

		value |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (byte < 0x80) {
			w->in.ptr += i + 1;
			w->in.len -= i + 1;
			return value;
		}
	}
	*w = (struct wire){ S(""), true };
	return 0;
}

static inline int64_t get_int(struct wire *w)
{
	return unzigzag(get_uint(w));
}

static inline uint64_t get_fixed(struct wire *w, unsigned width)
{
	struct slice bytes = get_bytes(w, width);
	uint64_t value = 0;

	for (size_t i = 0; i < bytes.len; i++)
		value = value << 8 | (unsigned char)bytes.ptr[i];
	return value;
}

static inline struct slice get_text(struct wire *w)
{
	return get_bytes(w, get_uint(w));
}
