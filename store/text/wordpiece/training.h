/* The two steps of the trainer. Pieces are interned with their "##". */
#pragma once

#include "text/wordpiece/vocabulary.h"
#include "text/wordpiece/word_counts.h"
#include "text/wordpiece/words.h"

/* Takes the next character of a word, and gives its piece in `scratch`. */
static inline struct slice take_character_piece(struct slice *word, bool continues,
						struct buf *scratch)
{
	size_t length = 1;

	while (length < word->len && is_utf8_continuation(word->ptr[length]))
		length++;
	buf_set(scratch, continues ? S(PIECE_CONTINUES) : S(""));
	buf_add(scratch, slice_head(*word, length));
	*word = slice_from(*word, length);
	return buf_slice(scratch);
}

/*
 * Byte-pair encoding: adds the join of the commonest two neighbours to `pieces`, again and again
 * until there are `limit` or nothing repeats. `pieces` starts with every character of the words.
 */
void pieces_grow(struct interner *pieces, const struct counted_words *words, size_t limit);

/*
 * Lists the `size` pieces that serve best when words are cut from the left, an LF after each. The
 * first `fixed` ones, which include the characters, all stay.
 */
void pieces_select(const struct interner *pieces, const struct counted_words *words, size_t fixed,
		   size_t size, struct buf *out);
