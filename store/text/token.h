/*
 * store/text analyses text, and knows nothing of files or stores. Ingest cuts each line into tokens
 * (this file) for the index. A search cuts its words in the same way to find the lines that may
 * match, and then tests those with match.h, regex.h or stem.h. They agree on letters and case
 * through unicode.h, except that a regular expression has PCRE2's. json_scan.h reads JSON,
 * templates/ groups messages that differ only in their variables, and wordpiece/ cuts text for
 * language models.
 *
 * A token is a longest run of Unicode letters, decimal digits and `_`, compared by simple case
 * folding. Broken UTF-8 separates tokens, and an ANSI escape sequence counts as one space.
 */
#pragma once

#include "base/buf.h"

/* Bytes past the end of `folded` that may be read. */
#define TOKEN_PADDING 64

/* The tokens of a text. Zero is empty; reuse one to keep its memory. */
struct tokens {
	struct buf folded;       /* the text as text_fold() gives it */
	VEC(uint32_t) edges;     /* token i is folded[edges[2i], edges[2i+1]) */
	VEC(uint32_t) line_ends; /* for each LF, how many tokens precede it */
};

void tokens_release(struct tokens *t);
/* Replaces `t` by the tokens of `text`, which is shorter than 1 GiB. Uses AVX2 where it exists. */
void tokenize(struct tokens *t, struct slice text);
/* The same without vector instructions. */
void tokenize_portable(struct tokens *t, struct slice text);

static inline size_t tokens_count(const struct tokens *t)
{
	return t->edges.len / 2;
}

static inline struct slice tokens_at(const struct tokens *t, size_t i)
{
	return slice_between(t->folded.at + t->edges.at[2 * i],
			     t->folded.at + t->edges.at[2 * i + 1]);
}

/* Appends the text with its case folded and a space for each ANSI escape. Every LF stays. */
void text_fold(struct buf *out, struct slice text);

#define WORD_DIGITS 2

/* token_is_word() without its shortcut for ASCII. */
bool token_is_unicode_word(struct slice token);

/* A word starts with a letter and holds at most two digits. Words are listed and have postings. */
static inline bool token_is_word(struct slice token)
{
	unsigned digits = 0;
	unsigned bits = 0;

	if (!token.len || (!is_letter(*token.ptr) && (unsigned char)*token.ptr < 0x80))
		return false;
	for (size_t i = 0; i < token.len; i++) {
		digits += is_digit(token.ptr[i]);
		bits |= (unsigned char)token.ptr[i];
		if (digits > WORD_DIGITS)
			return false;
	}
	return bits < 0x80 || token_is_unicode_word(token);
}
