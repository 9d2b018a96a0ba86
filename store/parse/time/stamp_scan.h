/* What the parts of a time are read with. Private to stamp*.c. */
#pragma once

#include "parse/time/stamp.h"

/* A time while it is being read. */
struct stamp_scan {
	struct slice in;
	struct civil civil;
	struct date_doubt *doubt;
	struct slice fraction;
	uint32_t millis; /* where they are written as a number, not as a fraction */
	int offset;      /* seconds east of UTC */
	bool has_offset, has_year, has_weekday;
	bool month_named;
	bool compact; /* the date has no separators, so the clock needs none */
};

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

/* The caller has seen that there are n digits. */
static inline int take_digits(struct slice *in, size_t n)
{
	int value = 0;

	for (size_t i = 0; i < n; i++)
		value = value * 10 + peek(*in, i) - '0';
	*in = slice_from(*in, n);
	return value;
}

/* Takes a whole run of digits, if it has such a length. */
static inline bool take_number(struct slice *in, size_t shortest, size_t longest, int *value)
{
	size_t n = count_digits(*in);

	if (n < shortest || n > longest)
		return false;
	*value = take_digits(in, n);
	return true;
}

/* The value of the two digits there, or -1. */
static inline int pair_at(const char *at)
{
	return is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + at[1] - '0' : -1;
}

/* A short cut for the usual dates and clocks: 26-12-25 and 11:44:23, with no digit after them. */
static inline bool take_three_pairs(struct slice *in, char separator, int *a, int *b, int *c)
{
	enum { LENGTH = sizeof("11:44:23") - 1 };
	const char *at = in->ptr;

	if (in->len < LENGTH || at[2] != separator || at[5] != separator ||
	    is_digit(peek(*in, LENGTH)))
		return false;

	int pairs[] = { pair_at(at), pair_at(at + 3), pair_at(at + 6) };

	if ((pairs[0] | pairs[1] | pairs[2]) < 0)
		return false;
	*a = pairs[0];
	*b = pairs[1];
	*c = pairs[2];
	*in = slice_from(*in, LENGTH);
	return true;
}

/* After a failure, `in` is anywhere. */
bool stamp_take_date(struct stamp_scan *s);
/* An offset or a zone's name, if one follows. */
bool stamp_take_zone(struct stamp_scan *s);
/* The end of `date` output: a zone, perhaps one that we do not know, and the year. */
void stamp_take_late_year(struct stamp_scan *s);
