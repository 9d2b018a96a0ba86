/* Sketches of the runs of three characters in short texts, which rule out most searches in them. */
#pragma once

#include "base/slice.h"

/* Zero is empty. */
struct trigrams {
	uint64_t *words; /* the first of every sketch, then the second: a search reads few rows */
	size_t count;
};

/* Makes room for that many texts. */
void trigrams_start(struct trigrams *t, size_t count);
void trigrams_release(struct trigrams *t);
void trigrams_set(struct trigrams *t, size_t index, struct slice text);
/* A byte for each text, to free: 0 only if it cannot hold this part of a token, in any case. */
uint8_t *trigrams_allow(const struct trigrams *t, struct slice token);
