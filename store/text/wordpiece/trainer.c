#include "text/wordpiece/trainer.h"

#include "text/wordpiece/training.h"

/* How many pieces are grown for each that is wanted. */
#define CANDIDATES_PER_PIECE 2
#define MAX_SPARE_CANDIDATES 60000
/* The rarest characters count as stray if together they are one in so many. */
#define STRAY_RATIO 100

struct trainer {
	struct words words;
	struct word_counts counts;
};

struct trainer *trainer_new(void)
{
	return NEW(struct trainer);
}

void trainer_free(struct trainer *trainer)
{
	if (!trainer)
		return;
	words_release(&trainer->words);
	word_counts_release(&trainer->counts);
	free(trainer);
}

void trainer_add(struct trainer *trainer, struct slice text, uint64_t weight)
{
	while (weight && text.len) {
		struct slice before;

		special_cut(&text, SPECIAL_ALL, &before);
		words_start(&trainer->words, before);
		for (struct slice word; words_next(&trainer->words, &word);)
			if (!word_is_too_long(word))
				word_counts_add(&trainer->counts, word, weight);
	}
}

/* Counts the one-character pieces of the words, and adds those of ASCII with no weight. */
static void count_characters(const struct counted_words *words, struct word_counts *characters)
{
	AUTO_BUF scratch = { 0 };

	for (int code = '!'; code <= '~'; code++) {
		char c = to_lower((char)code);

		word_counts_add(characters, (struct slice){ &c, 1 }, 0);
		if (is_letter(c) || is_digit(c))
			word_counts_add(
				characters,
				take_character_piece(&(struct slice){ &c, 1 }, true, &scratch), 0);
	}
	vec_each(word, words)
		for (struct slice rest = word->text; rest.len;) {
			bool continues = rest.len < word->text.len;

			word_counts_add(characters,
					take_character_piece(&rest, continues, &scratch),
					word->count);
		}
}

static int compare_text(const void *left, const void *right)
{
	const struct counted_word *a = left, *b = right;

	return slice_compare(a->text, b->text);
}

/* Shortens the list towards `wanted`, so that a little binary junk leaves room for words. */
static void drop_strays(struct counted_words *characters, size_t wanted)
{
	size_t surplus = characters->len - MIN(wanted, characters->len), kept = 0;
	uint64_t allowance = 0;

	vec_each(character, characters)
		allowance += character->count;
	allowance /= STRAY_RATIO;
	for (size_t i = characters->len; surplus && i--;) {
		struct counted_word *character = &characters->at[i];
		bool is_ascii = !is_utf8_continuation(slice_end(character->text)[-1]);

		if (is_ascii || character->count > allowance)
			continue;
		allowance -= character->count;
		character->text.len = 0;
		surplus--;
	}
	vec_each(character, characters)
		if (character->text.len)
			characters->at[kept++] = *character;
	characters->len = kept;
}

/* Adds the commonest characters, until there are `size` pieces at most. */
static void add_alphabet(struct interner *pieces, const struct counted_words *words, size_t size)
{
	AUTO(word_counts_release) struct word_counts characters = { 0 };
	AUTO_FREE struct counted_words list = { 0 };

	count_characters(words, &characters);
	word_counts_list(&characters, &list);
	drop_strays(&list, size / 2);
	list.len = MIN(list.len, size - intern_count(pieces));
	vec_sort(&list, compare_text);
	vec_each(character, &list)
		intern(pieces, character->text);
}

static bool can_spell(const struct interner *pieces, struct slice word, struct buf *scratch)
{
	for (bool continues = false; word.len; continues = true)
		if (intern_find(pieces, take_character_piece(&word, continues, scratch)) ==
		    INTERN_NONE)
			return false;
	return true;
}

static void drop_unspellable(struct counted_words *words, const struct interner *pieces)
{
	AUTO_BUF scratch = { 0 };
	size_t kept = 0;

	vec_each(word, words)
		if (can_spell(pieces, word->text, &scratch))
			words->at[kept++] = *word;
	words->len = kept;
}

int trainer_finish(struct trainer *trainer, size_t size, struct vocabulary **out, struct error *err)
{
	AUTO(intern_release) struct interner pieces = { 0 };
	AUTO_FREE struct counted_words words = { 0 };
	AUTO_BUF text = { 0 };

	if (size < TRAINER_MIN_PIECES || size > VOCABULARY_MAX_PIECES)
		return error_set(err, EINVAL, "a vocabulary has from %d to %u pieces, not %zu",
				 TRAINER_MIN_PIECES, VOCABULARY_MAX_PIECES, size);
	word_counts_list(&trainer->counts, &words);
	for (size_t i = 0; i < SPECIAL_COUNT; i++)
		intern(&pieces, special_tokens[i]);
	add_alphabet(&pieces, &words, size);
	drop_unspellable(&words, &pieces);

	size_t fixed = intern_count(&pieces);
	size_t spare = MIN((size - fixed) * (CANDIDATES_PER_PIECE - 1), MAX_SPARE_CANDIDATES);

	pieces_grow(&pieces, &words, size + spare);
	pieces_select(&pieces, &words, fixed, size, &text);
	return vocabulary_parse(buf_slice(&text), "vocab.txt", out, err);
}
