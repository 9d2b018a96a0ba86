/*
 * A BERT vocabulary: piece N is line N + 1 of a vocab.txt. It never changes, so any number of
 * threads may share one, and it lives until its last reference is dropped.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define PIECE_NONE UINT32_MAX
/* What a piece starts with if it continues a word. */
#define PIECE_CONTINUES "##"
/* The largest vocab.txt. */
#define VOCABULARY_MAX_BYTES (8u << 20)
#define VOCABULARY_MAX_PIECES (1u << 20)

struct vocabulary;

/*
 * Reads the text of a vocab.txt, which messages call `file`. As in HuggingFace, white space at the
 * end of a line is not part of its piece, a blank line uses up an id, and a repeated piece has the
 * id of its last line. Gives -EINVAL without [UNK] or UTF-8, and -EFBIG past the limits above.
 */
int vocabulary_parse(struct slice text, const char *file, struct vocabulary **out,
		     struct error *err);
struct vocabulary *vocabulary_ref(struct vocabulary *vocabulary);
void vocabulary_unref(struct vocabulary *vocabulary);
DEFINE_AUTO(struct vocabulary, vocabulary_unref);
#define AUTO_VOCABULARY AUTO(vocabulary_unref_p) struct vocabulary

/* As a vocab.txt that parses to the same ids, with an LF after every piece. */
struct slice vocabulary_text(const struct vocabulary *vocabulary);
/* Ids are below this. */
uint32_t vocabulary_size(const struct vocabulary *vocabulary);
/* With its "##", if it has one. Empty for a blank line. */
struct slice vocabulary_piece(const struct vocabulary *vocabulary, uint32_t id);
/* The id that the tokenizer gives for this piece, or PIECE_NONE. */
uint32_t vocabulary_find(const struct vocabulary *vocabulary, struct slice piece);
/* Appends these pieces, with a space after each. */
void vocabulary_spell(const struct vocabulary *vocabulary, const uint32_t *ids, size_t count,
		      struct buf *out);
/* The id of [UNK]. */
uint32_t vocabulary_unknown(const struct vocabulary *vocabulary);

/*
 * Cuts one normalised word (see words.h) into the longest pieces from the left, or else into one
 * [UNK]. `ids` has room for WORD_MAX_CHARACTERS. Returns how many there are.
 */
size_t vocabulary_cut(const struct vocabulary *vocabulary, struct slice word, uint32_t *ids);
