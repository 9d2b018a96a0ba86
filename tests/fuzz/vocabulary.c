/*
 * The input is a vocab.txt, then perhaps a NUL and text to cut into its pieces.
 *
 * Ids must survive a round trip, and cutting the text at spaces must not change its pieces.
 */
#include "fuzz.h"
#include "text/wordpiece/tokenizer.h"

static void check_round_trip(const struct vocabulary *vocabulary)
{
	AUTO_VOCABULARY *again = NULL;

	must(vocabulary_parse(vocabulary_text(vocabulary), "again", &again, &fuzz_error));
	require(vocabulary_size(again) == vocabulary_size(vocabulary));
	for (uint32_t id = 0; id < vocabulary_size(vocabulary); id++) {
		struct slice piece = vocabulary_piece(vocabulary, id);
		uint32_t found = vocabulary_find(vocabulary, piece);

		require(slice_eq(piece, vocabulary_piece(again, id)));
		if (found != PIECE_NONE)
			require(found >= id &&
				slice_eq(piece, vocabulary_piece(vocabulary, found)));
	}
}

/* Text may be cut at any space. */
static void check_pieces(struct vocabulary *vocabulary, struct slice text)
{
	AUTO_WORDPIECE *tokenizer = wordpiece_new(vocabulary);
	AUTO_FREE struct piece_ids whole = { 0 };
	AUTO_FREE struct piece_ids parts = { 0 };

	wordpiece_ids(tokenizer, text, &whole);
	for (struct slice part; slice_next(&text, ' ', &part);)
		wordpiece_ids(tokenizer, part, &parts);
	require(whole.len == parts.len);
	for (size_t i = 0; i < whole.len; i++)
		require(whole.at[i] == parts.at[i] && whole.at[i] < vocabulary_size(vocabulary));
}

void fuzz_vocabulary(struct slice input)
{
	AUTO_VOCABULARY *vocabulary = NULL;
	struct slice file;

	slice_cut(&input, '\0', &file);
	if (vocabulary_parse(file, "vocab.txt", &vocabulary, &fuzz_error) < 0)
		return;
	check_round_trip(vocabulary);
	check_pieces(vocabulary, input);
	check_pieces(vocabulary, file);
}
