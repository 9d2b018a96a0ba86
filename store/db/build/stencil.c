#include "db/build/stencil.h"

#include <endian.h>

#include "text/token.h"
#include "text/unicode.h"

enum { SOME_DIGIT = 0x80, SOME_UPPER_DIGIT = 0x81 };
enum { IN_TOKEN = 1, DECIMAL = 2, LOWER_HEX = 4, UPPER_HEX = 8, LETTER = 16, SPECIAL = 32 };

static const uint8_t classes[256] = {
	['0' ... '9'] = IN_TOKEN | DECIMAL,
	['a' ... 'f'] = IN_TOKEN | LETTER | LOWER_HEX,
	['g' ... 'z'] = IN_TOKEN | LETTER,
	['A' ... 'F'] = IN_TOKEN | LETTER | UPPER_HEX,
	['G' ... 'Z'] = IN_TOKEN | LETTER,
	['_'] = IN_TOKEN,
	[ESCAPE_BYTE] = SPECIAL,
	[0x80 ... 0xff] = SPECIAL,
};

static inline unsigned class_of(char c)
{
	return classes[(unsigned char)c];
}

/* The first digit or special byte at or after `at`, or some place at or past `len`. */
static inline size_t next_digit(const char *text, size_t at, size_t len)
{
	const uint64_t ones = UINT64_MAX / 255;

	for (uint64_t x; at < len; at += sizeof(x)) {
		memcpy(&x, text + at, sizeof(x));
		x = le64toh(x);

		uint64_t low = x & ones * 0x7f;
		uint64_t digits = (low + ones * (0x80 - '0')) & ~(low + ones * (0x7f - '9'));
		uint64_t escapes = ~((low ^ ones * ESCAPE_BYTE) + ones * 0x7f);
		uint64_t found = (x | digits | escapes) & ones * 0x80;

		if (found)
			return at + (size_t)__builtin_ctzll(found) / 8;
	}
	return at;
}

/* Masks the token that has its first digit at *at, if it is a number, and moves past it. */
static inline bool mask_token(const char *text, size_t *at, size_t len, char *stencil)
{
	size_t start = *at;
	unsigned seen = 0;
	unsigned digits = 0;

	while (start && class_of(text[start - 1]) & IN_TOKEN)
		seen |= class_of(text[--start]);
	for (unsigned class; *at < len && (class = class_of(text[*at])) & IN_TOKEN; ++*at) {
		seen |= class;
		digits += class & DECIMAL;
	}
	if (class_of(text[start]) & LETTER && digits <= WORD_DIGITS * DECIMAL)
		return false;

	bool upper = (seen & (LOWER_HEX | UPPER_HEX)) == UPPER_HEX;
	unsigned masked = DECIMAL | (upper ? UPPER_HEX : LOWER_HEX);
	char mark = (char)(upper ? SOME_UPPER_DIGIT : SOME_DIGIT);

	for (size_t i = start; i < *at; i++)
		stencil[i] = (char)(class_of(text[i]) & masked ? mark : text[i]);
	return true;
}

bool cut_stencil(struct slice text, char stencil[LONGEST_STENCIL])
{
	bool any = false;

	if (text.len > LONGEST_STENCIL)
		return false;
	memcpy(stencil, text.ptr, text.len);
	for (size_t at = 0; (at = next_digit(text.ptr, at, text.len)) < text.len;) {
		if (class_of(text.ptr[at]) & SPECIAL)
			return false;
		any |= mask_token(text.ptr, &at, text.len, stencil);
	}
	return any;
}

bool has_number(struct slice text)
{
	char padded[LONGEST_STENCIL + 8] = { 0 };
	char stencil[LONGEST_STENCIL];

	text = slice_head(text, LONGEST_STENCIL);
	if (text.len)
		memcpy(padded, text.ptr, text.len);
	return cut_stencil((struct slice){ padded, text.len }, stencil);
}
