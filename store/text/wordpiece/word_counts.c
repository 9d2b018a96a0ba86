/*
 * Lossy counting: a full table forgets its rarer half. A word that arrives later is given the
 * benefit of the doubt, so that what is common only late in the text still displaces the old.
 */
#include "text/wordpiece/word_counts.h"

#define MAX_WORDS (1u << 17)
#define MAX_BYTES (1u << 20)
/* Counts stop here, so that their sum over all the characters fits in 63 bits. */
#define MAX_COUNT (UINT64_C(1) << 42)

void word_counts_release(struct word_counts *counts)
{
	intern_release(&counts->words);
	vec_release(&counts->counts);
}

/* The most that a word can have come. */
static uint64_t bound_of(struct word_count word)
{
	return word.count + word.missed;
}

/* Whether the words whose bound is above this fill at most half of the table. */
static bool few_are_above(const struct word_counts *counts, uint64_t bound)
{
	size_t words = 0, bytes = 0;

	for (uint32_t id = 0; id < counts->counts.len; id++) {
		bool above = bound_of(counts->counts.at[id]) > bound;

		words += above;
		bytes += above * (intern_text(&counts->words, id).len + 1);
	}
	return words <= MAX_WORDS / 2 && bytes <= MAX_BYTES / 2;
}

/* The lowest bound for which that holds. It is seldom far above the last one. */
static uint64_t find_threshold(const struct word_counts *counts)
{
	uint64_t low = counts->forgotten, span = 1;

	for (; !few_are_above(counts, low + span); span *= 2)
		low += span;
	return low + 1 + partition_point(i, span - 1, !few_are_above(counts, low + 1 + i));
}

static void forget_rare_words(struct word_counts *counts)
{
	AUTO_BUF text = { 0 };
	size_t kept = 0;

	counts->forgotten = find_threshold(counts);
	for (uint32_t id = 0; id < counts->counts.len; id++) {
		uint64_t bound = bound_of(counts->counts.at[id]);
		/* Some that tie stay, or equally common words would all go. */
		bool has_room = kept < MAX_WORDS / 8 && text.len < MAX_BYTES / 8;

		if (bound < counts->forgotten || (bound == counts->forgotten && !has_room))
			continue;
		buf_add(&text, intern_text(&counts->words, id));
		buf_addc(&text, '\n');
		counts->counts.at[kept++] = counts->counts.at[id];
	}
	counts->counts.len = kept;
	intern_clear(&counts->words);
	for (struct slice rest = buf_slice(&text), word; slice_next(&rest, '\n', &word);)
		intern(&counts->words, word);
}

void word_counts_add(struct word_counts *counts, struct slice word, uint64_t weight)
{
	uint32_t id = intern(&counts->words, word);

	if (id == counts->counts.len)
		vec_push(&counts->counts, (struct word_count){ .missed = counts->forgotten });

	uint64_t *count = &counts->counts.at[id].count;

	*count += MIN(weight, MAX_COUNT - *count);
	if (counts->counts.len >= MAX_WORDS || counts->words.text.len >= MAX_BYTES)
		forget_rare_words(counts);
}

static int counted_word_compare(const void *left, const void *right)
{
	const struct counted_word *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : slice_compare(a->text, b->text);
}

void word_counts_list(const struct word_counts *counts, struct counted_words *out)
{
	for (uint32_t id = 0; id < counts->counts.len; id++)
		vec_push(out, (struct counted_word){ intern_text(&counts->words, id),
						     counts->counts.at[id].count });
	vec_sort(out, counted_word_compare);
}
