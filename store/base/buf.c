#include "base/buf.h"

#include <stdio.h>

#include "base/decimal.h"

void buf_release(struct buf *b)
{
	vec_release(b);
}

char *buf_string(struct buf *b)
{
	*buf_room(b, 1) = '\0';
	return b->at;
}

void buf_consume(struct buf *b, size_t n)
{
	if (n && n < b->len)
		memmove(b->at, b->at + n, b->len - n);
	b->len -= MIN(n, b->len);
}

void buf_add_decimal(struct buf *b, uint64_t value)
{
	uint32_t digits = decimal_length(value | 1);
	char *start = buf_room(b, digits);

	b->len += digits;
	for (; digits; value /= 10)
		start[--digits] = (char)('0' + value % 10);
}

void buf_vprintf(struct buf *b, const char *fmt, va_list args)
{
	for (size_t room = 128;;) {
		va_list copy;

		va_copy(copy, args);
		int n = vsnprintf(buf_room(b, room), room, fmt, copy);

		va_end(copy);
		if (n < 0)
			out_of_memory();
		if ((size_t)n < room) {
			b->len += (size_t)n;
			return;
		}
		room = (size_t)n + 1;
	}
}

void buf_printf(struct buf *b, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	buf_vprintf(b, fmt, args);
	va_end(args);
}
