#include "text/wordpiece/words.h"

#include "base/simd.h"
#include "text/wordpiece/normalise.h"

const struct slice special_tokens[SPECIAL_COUNT] = {
	{ "[PAD]", 5 }, { "[UNK]", 5 }, { "[CLS]", 5 }, { "[SEP]", 5 }, { "[MASK]", 6 },
};

int special_cut(struct slice *text, unsigned wanted, struct slice *before)
{
	struct slice rest = *text, skipped;

	while (slice_cut(&rest, '[', &skipped)) {
		struct slice candidate = { rest.ptr - 1, rest.len + 1 };

		for (int i = 0; i < SPECIAL_COUNT; i++)
			if (wanted >> i & 1 && slice_skip(&candidate, special_tokens[i])) {
				*before = slice_between(text->ptr, rest.ptr - 1);
				*text = candidate;
				return i;
			}
	}
	*before = *text;
	*text = rest;
	return -1;
}

void words_release(struct words *words)
{
	buf_release(&words->text);
}

void words_start(struct words *words, struct slice text)
{
	words->text.len = 0;
	bert_normalise(&words->text, text);
	memset(buf_room(&words->text, WORDS_BLOCK), ' ', WORDS_BLOCK);
	words->next_block = words->text.at;
	words->starts = 0;
}

/* Whether a byte of normalised text is neither a space nor punctuation. */
static bool is_letter_like(char c)
{
	return is_letter(c) || is_digit(c) || c & 0x80;
}

static void classify_block(struct words *words)
{
	uint64_t letters = 0, spaces = 0;

	for (size_t i = 0; i < WORDS_BLOCK; i += LANES) {
		byte_lanes b = lanes_at(words->block + i);
		lane_flags of_word =
			lanes_between(b, 'a', 'z') | lanes_between(b, '0', '9') | (b >= 0x80);

		letters |= (uint64_t)lanes_bits(of_word) << i;
		spaces |= (uint64_t)lanes_bits(b == ' ') << i;
	}
	words->stops = ~(letters & letters << 1);
	words->starts = words->stops & ~spaces;
}

bool words_advance(struct words *words)
{
	while (!words->starts) {
		if (words->next_block >= words->text.at + words->text.len)
			return false;
		words->block = words->next_block;
		words->next_block += WORDS_BLOCK;
		classify_block(words);
		/* A word that crosses the end of the block belongs to it. */
		if (is_letter_like(words->next_block[-1]))
			while (is_letter_like(*words->next_block))
				words->next_block++;
	}
	return true;
}
