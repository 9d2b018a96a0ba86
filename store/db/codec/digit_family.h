/*
 * A family is the strings of a segment that differ only in the digits of their numbers, such as
 * `core.1165` and `core.2203`. They have the same stencil: the text with those digits masked.
 *
 * A number is any token that is no word (text/token.h), and its digits include the hexadecimal
 * ones. So all members have the same words, and their tokens in the same places.
 */
#pragma once

#include "base/intern.h"

/* What a stencil has in a digit's place. Only ASCII strings have one. */
enum { SOME_DIGIT = 0x80, SOME_UPPER_DIGIT = 0x81, LONGEST_STENCIL = 2048 };

#define NO_STENCIL UINT32_MAX

/* Zero is empty. */
struct families {
	struct interner stencils;
	VEC(uint32_t) stencil_of; /* each string; or NO_STENCIL */
	VEC(uint32_t) sizes;      /* of each stencil's family */
	/* Strings get new numbers, which put the members of a family side by side. */
	VEC(uint32_t) order;  /* the old number for each new one */
	VEC(uint32_t) places; /* and the other way round */
};

void families_release(struct families *f);
/* Replaces the contents. 8 bytes after the strings may be read. The first keeps its number. */
void families_find(struct families *f, const struct interner *strings);

/*
 * Puts strings of one kind side by side, where they pack better and a search finds them in few
 * blocks. Kinds are below the number of strings, and a family has that of its first member.
 */
void families_group(struct families *f, const uint32_t *kinds);

/* How many strings stand together from this new number on, which is the first of them. */
uint32_t family_size_at(const struct families *f, uint32_t place);

/* Whether a stencil would mask anything in the text. */
bool has_number(struct slice text);
