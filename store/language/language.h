/*
 * The vocabulary and the model of normal lines that a snapshot is read with: those that `learn`
 * stored, or until it has run, those trained on all of the snapshot's lines.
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
