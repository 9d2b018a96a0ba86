/* Counts how often each word occurs. To bound its memory it forgets rare words. Zero is empty. */
#pragma once

#include "base/intern.h"

struct word_count {
	uint64_t count;  /* since the word was last added as new */
	uint64_t missed; /* it had occurred at most this often before then */
};

struct word_counts {
	struct interner words;
	VEC(struct word_count) counts; /* by the word's number */
	uint64_t forgotten;            /* no word that was forgotten had occurred more often */
};

struct counted_word {
	struct slice text;
	uint64_t count;
};

struct counted_words {
	struct counted_word *at;
	size_t len, cap;
};

void word_counts_release(struct word_counts *counts);
void word_counts_add(struct word_counts *counts, struct slice word, uint64_t weight);
/* The words, commonest first and then in byte order. Their text is valid until the next change. */
void word_counts_list(const struct word_counts *counts, struct counted_words *out);
