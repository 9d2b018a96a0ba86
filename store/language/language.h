/*
 * store/language learns what a store's lines usually say, to find those that are unusual. A
 * language is a WordPiece vocabulary and a model of normal lines (normal.h), which learn.h trains
 * on a selection. To score a line, normal_wording.h takes out what varies, the vocabulary cuts the
 * rest into pieces, and the model says how surprising they are (normal_scores.h). The vocabulary
 * alone gives the pieces of stored lines (line_pieces.h), and finds the lines with a piece
 * (piece_query.h).
 *
 * This file gives the language that a snapshot is read with: the one that `learn` stored, or until
 * that has run, one trained on all of the snapshot's lines. A large store's model is kept while a
 * few more lines come.
 */
#pragma once

#include "db/store.h"

struct vocabulary;

/* A shared, immutable object. */
struct language {
	struct shared shared;
	struct vocabulary *vocabulary;
	struct slice normal; /* what normal_train() wrote */
	uint64_t digest;     /* of the vocabulary and `normal`, for marks and the keys of caches */
	size_t cost;         /* about how much memory it holds */
};

/* Held for the caller. The first call can be slow, and cancelled; others wait for its result. */
int language_get(const struct snapshot *snapshot, const struct language **out, struct error *err);
/* The same without the model, which saves training it: `normal` is empty. */
int language_get_vocabulary(const struct snapshot *snapshot, const struct language **out,
			    struct error *err);
