/* Runs of characters at the start of a slice. Each is empty if there is none. */
#pragma once

#include "base/slice.h"

/* The first n bytes, or all of them if there are fewer. */
static inline struct slice slice_take(struct slice *in, size_t n)
{
	struct slice head = slice_head(*in, n);

	*in = slice_from(*in, n);
	return head;
}

static inline struct slice slice_take_digits(struct slice *in)
{
	size_t n = 0;

	while (n < in->len && is_digit(in->ptr[n]))
		n++;
	return slice_take(in, n);
}

static inline struct slice slice_take_space(struct slice *in)
{
	size_t n = 0;

	while (n < in->len && is_space(in->ptr[n]))
		n++;
	return slice_take(in, n);
}

static inline struct slice slice_take_until_space(struct slice *in)
{
	size_t n = 0;

	while (n < in->len && !is_space(in->ptr[n]))
		n++;
	return slice_take(in, n);
}

/* The same after any white space. */
static inline struct slice slice_take_word(struct slice *in)
{
	slice_take_space(in);
	return slice_take_until_space(in);
}
