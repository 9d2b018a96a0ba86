/*
 * store/text/wordpiece cuts text into the pieces of a BERT vocabulary, and learns such a
 * vocabulary. Text is cleaned, put in lower case and split into words (words.h). The tokenizer
 * (this file) cuts each word into the longest pieces that the vocabulary has (vocabulary.h), and
 * gives their ids or their text. The trainer (trainer.h) counts the same words, and makes a
 * vocabulary of the pieces that cut them best.
 *
 * The pieces are exactly those of HuggingFace's BertWordPieceTokenizer(lowercase=True) without
 * added special tokens. Any bytes are fine, and an LF is a space like any other. No piece crosses a
 * space or a tab, so text may be cut there and tokenized in parts. A tokenizer remembers recent
 * words in a few hundred KiB: keep one for many lines, and one for each thread.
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
