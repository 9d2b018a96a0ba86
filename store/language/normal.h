/*
 * A model of normal lines: how often each WordPiece follows the two before it in the wordings of
 * messages (normal_wording.h), and how often each wording came. store/FORMAT.md has its bytes.
 */
#pragma once

#include "query/selection.h"
#include "text/wordpiece/tokenizer.h"

/* Appends the model of the selection's lines, at most 6 MB, to `blob`. Can be cancelled. */
int normal_train(const struct selection *selection, const struct vocabulary *vocabulary,
		 struct buf *blob, struct error *err);

/* Shared and immutable. */
struct normal;

/* Held for the caller; it keeps nothing of `blob`. Gives -EIO if that is no model. */
int normal_load(struct slice blob, struct normal **out, struct error *err);
size_t normal_cost(const struct normal *normal);

/* A symbol is a piece's id plus SYMBOL_FIRST_PIECE, or the edge of a message. */
enum { SYMBOL_EDGE = 1, SYMBOL_FIRST_PIECE = 2, SYMBOL_BITS = 21 };
enum { SYMBOL_MASK = (1 << SYMBOL_BITS) - 1 };
enum { MOST_COUNTS = 150000 }; /* of trigrams, and of wordings */

/* How many lines had a trigram, or a wording's hash. */
struct key_count {
	uint64_t key, lines;
};

struct counts {
	struct key_count *at;
	size_t len, cap;
};

/* A tokenizer, and the symbols of the wording that it last read. It serves one thread. */
struct symbols {
	struct wordpiece *tokenizer;
	struct piece_ids ids;
};

/* The last `order` symbols of an n-gram, whose latest is in the lowest bits. */
static inline uint64_t gram_tail(uint64_t gram, unsigned order)
{
	return gram & (((uint64_t)1 << (order * SYMBOL_BITS)) - 1);
}

static inline uint64_t trigram_next(uint64_t trigram, uint32_t symbol)
{
	return gram_tail(trigram, 2) << SYMBOL_BITS | symbol;
}

#define TRIGRAM_START ((uint64_t)SYMBOL_EDGE << SYMBOL_BITS | SYMBOL_EDGE)

struct symbols symbols_open(const struct vocabulary *vocabulary);
void symbols_release(struct symbols *symbols);
/* Sets `ids` to a wording's pieces and the edge that ends it. */
void symbols_read(struct symbols *symbols, struct slice wording);

/* What stands for a wording in a model. It is never 0. */
static inline uint64_t wording_hash(struct slice wording)
{
	return (slice_hash(wording, 0) >> 16) + 1;
}

/*
 * The mean surprise of a wording's least expected pieces, in bits. It is less if the model has seen
 * the whole wording.
 */
double normal_surprise(const struct normal *normal, struct symbols *symbols, struct slice wording);
