/*
 * Text to words, as HuggingFace's BertNormalizer (lowercase) and BertPreTokenizer do it. A word is
 * valid UTF-8 without spaces or control characters, and punctuation is a word of one character.
 * Bytes that are not UTF-8 are dropped, like U+FFFD.
 *
 *	words_start(&words, text);
 *	for (struct slice word; words_next(&words, &word);)
 */
#pragma once

#include "base/buf.h"

/* A longer word is [UNK]. */
#define WORD_MAX_CHARACTERS 100
#define WORD_MAX_BYTES ((size_t)4 * WORD_MAX_CHARACTERS)
/* The bytes that are classified at once. So many can be read from the start of any word. */
#define WORDS_BLOCK 64

/* Zero is ready for words_start(), which may be called again and again. */
struct words {
	struct buf text; /* normalised */
	const char *block, *next_block;
	uint64_t starts; /* the bytes of the block where the remaining words start */
	uint64_t stops;  /* those that do not continue a word */
};

void words_release(struct words *words);
#define AUTO_WORDS AUTO(words_release) struct words

void words_start(struct words *words, struct slice text);
/* For words_next(): moves to the next block that has a word. False at the end. */
bool words_advance(struct words *words);

/* The word is valid until the next words_start(). */
static inline bool words_next(struct words *words, struct slice *word)
{
	if (!words->starts && !words_advance(words))
		return false;

	int start = __builtin_ctzll(words->starts);
	uint64_t stops = words->stops >> start >> 1;

	words->starts &= words->starts - 1;
	word->ptr = words->block + start;
	word->len = stops ? (size_t)__builtin_ctzll(stops) + 1
			  : (size_t)(words->next_block - word->ptr);
	return true;
}

static inline bool is_utf8_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static inline bool word_is_too_long(struct slice word)
{
	size_t characters = 0;

	if (word.len <= WORD_MAX_CHARACTERS)
		return false;
	for (size_t i = 0; i < word.len && characters <= WORD_MAX_CHARACTERS; i++)
		characters += !is_utf8_continuation(word.ptr[i]);
	return characters > WORD_MAX_CHARACTERS;
}

/* [PAD], [UNK], [CLS], [SEP] and [MASK], which are taken out of the raw text as they stand. */
#define SPECIAL_COUNT 5
#define SPECIAL_ALL ((1u << SPECIAL_COUNT) - 1)
extern const struct slice special_tokens[SPECIAL_COUNT];

/*
 * Takes the text up to the first special token that has its bit in `wanted`, and that token, whose
 * index it returns. If there is none it takes everything and returns -1.
 */
int special_cut(struct slice *text, unsigned wanted, struct slice *before);
