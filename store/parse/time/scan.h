/* The small steps that times are read with: a character, a word, a run of digits. */
#pragma once

#include "base/slice.h"

static inline char peek(struct slice in, size_t at)
{
	return (char)(at < in.len ? in.ptr[at] : 0);
}

static inline bool skip_char(struct slice *in, char c)
{
	if (!in->len || *in->ptr != c)
		return false;
	*in = slice_from(*in, 1);
	return true;
}

static inline bool skip_spaces(struct slice *in)
{
	bool any = false;

	while (skip_char(in, ' '))
		any = true;
	return any;
}

/* Takes one of `choices` and returns it, or returns 0. */
static inline char take_one_of(struct slice *in, const char *choices)
{
	for (; *choices; choices++)
		if (skip_char(in, *choices))
			break;
	return *choices;
}

static inline size_t count_digits(struct slice in)
{
	size_t n = 0;

	while (is_digit(peek(in, n)))
		n++;
	return n;
}

static inline struct slice leading_letters(struct slice in)
{
	size_t n = 0;

	while (is_letter(peek(in, n)))
		n++;
	return slice_head(in, n);
}

/* Takes n digits, which the caller knows to be there, and returns their value. */
static inline int take_digits(struct slice *in, size_t n)
{
	int value = 0;

	for (size_t i = 0; i < n; i++)
		value = value * 10 + peek(*in, i) - '0';
	*in = slice_from(*in, n);
	return value;
}

/* The value of the two digits there, or -1. */
static inline int pair_at(const char *at)
{
	return is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + at[1] - '0' : -1;
}
