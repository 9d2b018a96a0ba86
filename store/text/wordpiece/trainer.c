#include "text/wordpiece/trainer.h"

#include "base/intern.h"
#include "text/wordpiece/words.h"

struct trainer {
	struct words words;
	struct interner seen;
};

struct trainer *trainer_new(void)
{
	return NEW(struct trainer);
}

void trainer_free(struct trainer *trainer)
{
	words_release(&trainer->words);
	intern_release(&trainer->seen);
	free(trainer);
}

void trainer_add(struct trainer *trainer, struct slice text, uint64_t weight)
{
	words_start(&trainer->words, text);
	for (struct slice word; weight && words_next(&trainer->words, &word);)
		if (intern_count(&trainer->seen) < 100000 && !word_is_too_long(word))
			intern(&trainer->seen, word);
}

/* The ASCII alphabet and then whole words, in order of appearance. */
int trainer_finish(struct trainer *trainer, size_t size, struct vocabulary **out, struct error *err)
{
	AUTO(intern_release) struct interner pieces = { 0 };

	if (size < TRAINER_MIN_PIECES || size > VOCABULARY_MAX_PIECES)
		return error_set(err, EINVAL, "a vocabulary has from %d to %u pieces, not %zu",
				 TRAINER_MIN_PIECES, VOCABULARY_MAX_PIECES, size);
	for (size_t i = 0; i < SPECIAL_COUNT; i++)
		intern(&pieces, special_tokens[i]);
	for (char c = '!'; c <= '~' && intern_count(&pieces) + 2 <= size; c++) {
		char text[] = { '#', '#', to_lower(c) };

		intern(&pieces, (struct slice){ text + 2, 1 });
		if (is_letter(c) || is_digit(c))
			intern(&pieces, (struct slice){ text, 3 });
	}
	for (uint32_t i = 0; i < intern_count(&trainer->seen) && intern_count(&pieces) < size; i++)
		intern(&pieces, intern_text(&trainer->seen, i));
	return vocabulary_parse(buf_slice(&pieces.text), "vocab.txt", out, err);
}
