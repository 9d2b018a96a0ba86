#include "db/codec/stencil.h"

#include "base/simd.h"
#include "base/vectorised.h"
#include "text/token.h"
#include "text/unicode.h"

enum { SOME_DIGIT = 0x80, SOME_UPPER_DIGIT = 0x81 };
enum { IN_TOKEN = 1, DECIMAL = 2, LOWER_HEX = 4, UPPER_HEX = 8, LETTER = 16 };

static const uint8_t classes[256] = {
	['0' ... '9'] = IN_TOKEN | DECIMAL, ['a' ... 'f'] = IN_TOKEN | LETTER | LOWER_HEX,
	['g' ... 'z'] = IN_TOKEN | LETTER,  ['A' ... 'F'] = IN_TOKEN | LETTER | UPPER_HEX,
	['G' ... 'Z'] = IN_TOKEN | LETTER,  ['_'] = IN_TOKEN,
};

static inline unsigned class_of(char c)
{
	return classes[(unsigned char)c];
}

/* Writes the token around this place anew, masked if it is a number. Gives its end. */
static size_t mask_token(struct slice text, size_t start, char *stencil)
{
	unsigned seen = 0;
	unsigned digits = 0;

	while (start && class_of(text.ptr[start - 1]))
		start--;

	size_t end = start;

	for (unsigned class; end < text.len && (class = class_of(text.ptr[end])); end++) {
		seen |= class;
		digits += class & DECIMAL;
	}

	bool is_a_word = class_of(text.ptr[start]) & LETTER && digits <= WORD_DIGITS * DECIMAL;
	bool upper = (seen & (LOWER_HEX | UPPER_HEX)) == UPPER_HEX;
	unsigned masked = is_a_word ? 0 : DECIMAL | (upper ? UPPER_HEX : LOWER_HEX);
	char mark = (char)(upper ? SOME_UPPER_DIGIT : SOME_DIGIT);

	for (size_t i = start; i < end; i++)
		stencil[i] = (char)(class_of(text.ptr[i]) & masked ? mark : text.ptr[i]);
	return end;
}

/* Masks all digits at once, and then goes over the few tokens that have letters beside them. */
VECTORISED bool cut_stencil(struct slice text, char stencil[LONGEST_STENCIL])
{
	uint16_t mixed[LONGEST_STENCIL / LANES];
	unsigned digits = 0;
	unsigned letters = 0;

	if (!text.len || text.len > LONGEST_STENCIL)
		return false;
	for (size_t at = 0; at < text.len; at += LANES) {
		unsigned within = (1U << MIN(text.len - at, LANES)) - 1;
		byte_lanes bytes = lanes_at(text.ptr + at);
		byte_lanes is_digit_lane = (byte_lanes)lanes_between(bytes, '0', '9');
		byte_lanes masked = (bytes & ~is_digit_lane) | (is_digit_lane & SOME_DIGIT);
		unsigned new_digits = lanes_bits((lane_flags)is_digit_lane);
		unsigned new_letters = lanes_bits(lanes_of_words(bytes)) & ~new_digits;

		if (lanes_bits(((lane_flags)bytes < 0) | (bytes == ESCAPE_BYTE)) & within)
			return false;
		memcpy(stencil + at, &masked, LANES);
		mixed[at / LANES] =
			(uint16_t)(within &
				   ((new_digits & (new_letters << 1 | letters >> (LANES - 1))) |
				    (new_letters & (new_digits << 1 | digits >> (LANES - 1)))));
		digits = new_digits;
		letters = new_letters;
	}
	for (size_t at = 0, done = 0; at < text.len; at += LANES)
		for (unsigned bits = mixed[at / LANES]; bits; bits &= bits - 1)
			if (at + (size_t)__builtin_ctz(bits) >= done)
				done = mask_token(text, at + (size_t)__builtin_ctz(bits), stencil);
	return memcmp(stencil, text.ptr, text.len) != 0;
}

bool is_free_of_numbers(struct slice text)
{
	char padded[LONGEST_STENCIL + LANES];
	char stencil[LONGEST_STENCIL];

	if (!text.len || text.len > LONGEST_STENCIL)
		return !text.len;
	memset(mempcpy(padded, text.ptr, text.len), 0, LANES);
	return !cut_stencil((struct slice){ padded, text.len }, stencil);
}
