/* How unlike some known templates another is, by the pairs of words that follow each other. */
#pragma once

#include "base/intern.h"
#include "text/token.h"

/* The templates that have been learned. Zero is empty. */
struct novelty {
	struct interner pairs;    /* their hashes */
	struct interner wordings; /* likewise */
	struct tokens tokens;
};

void novelty_release(struct novelty *n);
void novelty_learn(struct novelty *n, struct slice template);
/* The share of its pairs that no known template has, from 0 to 1. */
double novelty_of(struct novelty *n, struct slice template);
/* A number from 0 up, which templates share if they have the same words in the same order. */
uint32_t novelty_wording(struct novelty *n, struct slice template);
