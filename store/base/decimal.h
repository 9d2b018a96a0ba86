/* Exact decimal numbers, and arithmetic on them. parse/number_read.h reads them from text. */
#pragma once

#include "base/wire.h"

enum {
	NUMBER_DIGITS = 37,       /* results are exact up to so many digits */
	NUMBER_EXPONENT = 100000, /* no exponent is this far from 0 */
};

/* digits * 10^exponent. Zero is 0. */
struct number {
	__int128 digits;
	int32_t exponent;
};

/* 10 to the power of 0 to 19. */
extern const uint64_t powers_of_ten[20];

/* How many digits a number has. 0 has none. */
static inline uint32_t decimal_length(uint64_t number)
{
	/* 1233 / 4096 is nearly log10(2). */
	uint32_t guess = (uint32_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12;

	return guess + (number >= powers_of_ten[guess]);
}

struct number number_add_any(struct number a, struct number b);

/* The same, and quick for most numbers of one column. */
static inline struct number number_add(struct number a, struct number b)
{
	enum { SAFE_BITS = 96 };
	__int128 sum = a.digits + b.digits;

	if (a.exponent != b.exponent || sum >> SAFE_BITS)
		return number_add_any(a, b);
	return (struct number){ sum, a.exponent };
}

static inline struct number number_subtract(struct number a, struct number b)
{
	return number_add(a, (struct number){ -b.digits, b.exponent });
}

/* -1, 0 or 1. */
int number_compare(struct number a, struct number b);
/* Rounded to 15 significant digits, but never within the whole part. `count` is not 0. */
struct number number_divide(struct number sum, uint64_t count);
/* The same value without zeros at the end of its fraction. */
struct number number_trim(struct number n);
/* real * 10^exponent. */
double real_times_power(double real, int exponent);
/* The nearest double, or nearly. */
double number_real(struct number n);
/* Rounds a finite double to nine significant digits, or to its whole part if that is longer. */
struct number number_near(double real);
/* With a point and no grouping; with an exponent only if it would need very many zeros. */
void number_print(struct buf *out, struct number n);

/* Write and read a number as it is stored (wire.h). */
void put_number(struct buf *out, struct number n);
struct number get_number(struct wire *w);
