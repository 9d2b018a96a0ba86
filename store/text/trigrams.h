/*
 * For each of many short texts, such as the names of hosts, a small bitmap of the runs of three
 * characters in it. These sketches rule out most of the texts before a search reads any.
 */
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
/*
 * Returns a byte for each text, which is 0 only if the text cannot hold this part of a token, in
 * any case. The caller frees the bytes.
 */
uint8_t *trigrams_allow(const struct trigrams *t, struct slice token);
