#include "db/codec/digit_family.h"

#include <endian.h>

#include "text/token.h"
#include "text/unicode.h"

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

void families_release(struct families *f)
{
	intern_release(&f->stencils);
	vec_release(&f->stencil_of);
	vec_release(&f->sizes);
	vec_release(&f->order);
	vec_release(&f->places);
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

/* False if the text has no stencil, or no digit in it would be masked. */
static bool cut_stencil(struct slice text, char *stencil)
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

static void find_stencils(struct families *f, const struct interner *strings)
{
	char room[LONGEST_STENCIL];
	uint32_t last = NO_STENCIL;

	for (uint32_t id = 0; id < intern_count(strings); id++) {
		struct slice stencil = { room, intern_text(strings, id).len };

		if (!cut_stencil(intern_text(strings, id), room)) {
			vec_push(&f->stencil_of, NO_STENCIL);
			continue;
		}
		if (last == NO_STENCIL || !slice_eq(stencil, intern_text(&f->stencils, last)))
			last = intern(&f->stencils, stencil);
		if (last == f->sizes.len)
			vec_push(&f->sizes, 0);
		f->sizes.at[last]++;
		vec_push(&f->stencil_of, last);
	}
}

static uint32_t size_of(const struct families *f, uint32_t string)
{
	uint32_t stencil = f->stencil_of.at[string];

	return stencil == NO_STENCIL ? 1 : f->sizes.at[stencil];
}

/* A family goes where its first member was. */
static void arrange(struct families *f)
{
	AUTO_FREE uint32_t *next = xcalloc(f->sizes.len + 1, sizeof(*next));
	uint32_t taken = 0;

	vec_reserve(&f->order, f->stencil_of.len);
	f->order.len = f->stencil_of.len;
	for (uint32_t id = 0; id < f->stencil_of.len; id++) {
		uint32_t size = size_of(f, id);
		uint32_t *slot = &next[size > 1 ? f->stencil_of.at[id] : f->sizes.len];

		if (size == 1 || !*slot) {
			*slot = taken;
			taken += size;
		}
		vec_push(&f->places, *slot);
		f->order.at[(*slot)++] = id;
	}
}

void families_find(struct families *f, const struct interner *strings)
{
	intern_clear(&f->stencils);
	f->stencil_of.len = f->sizes.len = f->order.len = f->places.len = 0;
	find_stencils(f, strings);
	arrange(f);
}

void families_group(struct families *f, const uint32_t *kinds)
{
	size_t count = f->order.len;
	AUTO_FREE uint32_t *starts = xcalloc(count + 1, sizeof(*starts));

	for (uint32_t place = 0; place < count; place += family_size_at(f, place))
		starts[kinds[f->order.at[place]] + 1] += family_size_at(f, place);
	for (size_t kind = 0; kind < count; kind++)
		starts[kind + 1] += starts[kind];
	for (uint32_t place = 0; place < count;) {
		uint32_t *next = &starts[kinds[f->order.at[place]]];

		for (uint32_t left = family_size_at(f, place); left; left--)
			f->places.at[f->order.at[place++]] = (*next)++;
	}
	for (uint32_t id = 0; id < count; id++)
		f->order.at[f->places.at[id]] = id;
}

uint32_t family_size_at(const struct families *f, uint32_t place)
{
	return size_of(f, f->order.at[place]);
}
