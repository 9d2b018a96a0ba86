/*
 * Text to pieces, exactly as HuggingFace's BertWordPieceTokenizer(lowercase=True) gives them
 * without added special tokens. Any bytes are fine, and an LF is a space like any other.
 *
 * No piece crosses a space or a tab, so text may be cut there and tokenized in parts. A tokenizer
 * remembers recent words in a few hundred KiB: keep one for many lines, and one for each thread.
 */
#pragma once

#include "text/wordpiece/vocabulary.h"

struct piece_ids {
	uint32_t *at;
	size_t len, cap;
};

struct wordpiece;

/* Holds a reference to the vocabulary. */
struct wordpiece *wordpiece_new(struct vocabulary *vocabulary);
void wordpiece_free(struct wordpiece *tokenizer);
DEFINE_AUTO(struct wordpiece, wordpiece_free);
#define AUTO_WORDPIECE AUTO(wordpiece_free_p) struct wordpiece

/* Appends the ids of the pieces. `AUTO_FREE struct piece_ids ids = { 0 };` makes an empty list. */
void wordpiece_ids(struct wordpiece *tokenizer, struct slice text, struct piece_ids *out);
/* Appends the pieces with one space between them, and none before or after. */
void wordpiece_text(struct wordpiece *tokenizer, struct slice text, struct buf *out);
