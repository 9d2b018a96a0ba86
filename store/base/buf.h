/* A growing byte buffer that owns its memory; zero is empty. */
#pragma once

#include <stdarg.h>

#include "base/alloc.h"
#include "base/slice.h"

struct buf {
	char *at;
	size_t len, cap;
};

void buf_release(struct buf *b);
#define AUTO_BUF AUTO(buf_release) struct buf

/* Makes room for n more bytes and returns it. The caller adds what it wrote to `len`. */
static inline char *buf_room(struct buf *b, size_t n)
{
	vec_reserve(b, n);
	return b->at + b->len;
}

static inline void buf_add(struct buf *b, struct slice s)
{
	if (s.len)
		memcpy(buf_room(b, s.len), s.ptr, s.len);
	b->len += s.len;
}

static inline void buf_addc(struct buf *b, char c)
{
	*buf_room(b, 1) = c;
	b->len++;
}

static inline void buf_adds(struct buf *b, const char *text)
{
	buf_add(b, slice_of(text));
}

/*
 * Appends `s` and then the byte `end`. It is for many short texts, each of which it copies in one
 * step of `step` bytes. So `step` should be a constant, and that much of any `s` must be readable.
 */
static inline void buf_add_short(struct buf *b, struct slice s, char end, size_t step)
{
	char *at = buf_room(b, s.len + step);

	if (s.len <= step)
		memcpy(at, s.ptr, step);
	else
		memcpy(at, s.ptr, s.len);
	at[s.len] = end;
	b->len += s.len + 1;
}

static inline struct slice buf_slice(const struct buf *b)
{
	return (struct slice){ b->at, b->len };
}

/* Replaces the content by `s`, which must not lie inside it. */
static inline void buf_set(struct buf *b, struct slice s)
{
	b->len = 0;
	buf_add(b, s);
}

/* The content with a NUL after it, valid until the next change. */
char *buf_string(struct buf *b);
/* Removes the first n bytes. */
void buf_consume(struct buf *b, size_t n);
void buf_add_decimal(struct buf *b, uint64_t value);
void buf_printf(struct buf *b, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
void buf_vprintf(struct buf *b, const char *fmt, va_list args)
	__attribute__((format(printf, 2, 0)));
