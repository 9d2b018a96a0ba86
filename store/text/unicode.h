/* Characters as the tokenizer and the matcher see them. */
#pragma once

#include "base/buf.h"

#define ESCAPE_BYTE 0x1b
/* A byte in all eight places of a word. */
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

/* Whether a byte means the same wherever it stands: ASCII, and not the start of an escape. */
static inline bool is_plain(char c)
{
	return (unsigned char)c < 0x80 && c != ESCAPE_BYTE;
}

static inline uint64_t load_word(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

static inline bool word_has_zero(uint64_t word)
{
	return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

static inline bool word_is_plain(uint64_t word)
{
	return !(word & EACH_BYTE(0x80)) && !word_has_zero(word ^ EACH_BYTE(ESCAPE_BYTE));
}

/*
 * The version of Unicode, such as "15.0.0", that the installed utf8proc takes letters, digits and
 * case from. An index of tokens is right only for the version that it was built with.
 */
const char *unicode_version(void);

enum char_class { CHAR_OTHER, CHAR_LETTER, CHAR_DIGIT, CHAR_UNDERSCORE };

/* Takes one character, or one broken byte, from text that is not empty. */
enum char_class char_take(struct slice *text);

/* The same, or takes one ANSI escape, and appends the folded form to `out`. */
enum char_class char_fold(struct buf *out, struct slice *text);

/* Where the character, or the broken byte, that holds text[i] starts. */
size_t char_start(struct slice text, size_t i);
