/*
 * Sorts a segment's strings by their patterns. A pattern is a string with a mark in place of each
 * variable, so `port 22 from 10.0.0.1` and `port 80 from 10.0.0.7` have the same one. The strings
 * of a common pattern are stored as a column for each variable (variable.h). The others are single,
 * and stored as text.
 *
 * A string is cut into terms: longest runs of is_term_byte(). A variable is a term that has a digit
 * or follows `=`, `|`, `,` or a tab, or else all that stands between double quotes, unless that is
 * a key. So no term, and no token, is ever cut in two. Strings whose pattern is rare, as when it
 * has a user's name in it, are cut again with every term as a variable.
 */
#pragma once

#include "base/intern.h"

/* A string with one of these bytes, or with an ANSI escape, is single. */
enum { VARIABLE_MARK = 3, DIGIT_MARK = 4 };
enum { LONGEST_PATTERNED = 16 << 10 };

#define NO_PATTERN UINT32_MAX

static inline bool is_term_byte(char c)
{
	return is_word(c) || (unsigned char)c >= 0x80 || c == '+' || c == ':' ||
	       (c >= '-' && c <= '/');
}

/* Zero is empty. */
struct patterns {
	struct interner texts; /* each after a number, which keeps kinds of strings apart */
	VEC(uint32_t) sizes;   /* how many strings each has */
	VEC(struct cut_string {
		uint32_t pattern; /* NO_PATTERN if it is single */
		uint32_t first;   /* in `variables` */
	}) cuts;
	VEC(struct variable_place { uint16_t start, end; }) variables;
	/* Strings get new numbers: the single ones first, then pattern after pattern. */
	VEC(uint32_t) order;  /* the old number for each new one */
	VEC(uint32_t) places; /* and the other way round */
};

void patterns_release(struct patterns *p);
/*
 * Replaces the contents. 32 bytes after the strings may be read. Strings of one of the `kinds`,
 * which are below the number of strings, are alike. With NULL none is cut again, and single ones
 * keep their order. `likenesses` is NULL, or has for each string the first with its stencil
 * (stencil.h), which may be itself.
 */
void patterns_find(struct patterns *p, const struct interner *strings, const uint32_t *kinds,
		   const uint32_t *likenesses);

static inline struct slice pattern_text(const struct patterns *p, uint32_t pattern)
{
	return slice_from(intern_text(&p->texts, pattern), sizeof(uint32_t));
}
