/*
 * A shape or a template taken apart into words and the punctuation between them. Sets of words are
 * bit masks. Its form is its punctuation and the words that are no wildcards; forms are compared by
 * 64-bit hashes alone.
 */
#pragma once

#include "base/intern.h"

/* Any words beyond this many count as punctuation. */
#define TEMPLATE_WORDS_MAX 64

struct template_words {
	struct slice text;
	uint64_t skeleton; /* a hash of the punctuation */
	uint64_t form;     /* a hash of the skeleton and of the words that are not wild */
	uint64_t wild;     /* the wildcards */
	uint64_t open;     /* the words that a wildcard may stand for */
	uint64_t values;   /* those of them that fill a field: key=value, a|b|c */
	uint32_t verdict;  /* the first word that tells an outcome, or INTERN_NONE */
	unsigned count;
	struct template_word {
		uint64_t hash;
		uint32_t start, end;
	} words[TEMPLATE_WORDS_MAX];
};

/* `word_each(i, mask)` runs with `i` set to each word of the mask. */
#define word_each(i, mask) \
	for (uint64_t left_ = (mask), (i); left_ && ((i) = (uint64_t)__builtin_ctzll(left_), 1); \
	     left_ &= left_ - 1)
#define WORD_BIT(i) (UINT64_C(1) << (i))

/* Fills `verdicts` with the words that tell an outcome: up, down, error, not. */
void template_words_verdicts(struct interner *verdicts);
/* Borrows `text`. */
void template_words_parse(struct template_words *w, struct slice text,
			  const struct interner *verdicts);

/* Whether these words may all become wildcards, and still leave enough to recognise the message. */
bool template_words_may_mask(const struct template_words *w, uint64_t words);
/* What `form` would be if these words were wildcards. */
uint64_t template_words_form_without(const struct template_words *w, uint64_t words);
void template_words_mask(struct template_words *w, uint64_t words);
void template_words_write(const struct template_words *w, struct buf *out);

/* A hash as the key of an interner. */
static inline struct slice hash_key(const uint64_t *hash)
{
	return (struct slice){ (const char *)hash, sizeof(*hash) };
}
