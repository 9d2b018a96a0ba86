/* The words of a segment's strings. Those of a pattern, or of a form, are found only once. */
#pragma once

#include "db/segment/segment_reader.h"
#include "text/token.h"

/* Lists of words, one after another. */
struct word_lists {
	VEC(uint32_t) words;
	VEC(uint32_t) ends;
};

static inline struct range word_list_at(const struct word_lists *lists, size_t index)
{
	return (struct range){ index ? lists->ends.at[index - 1] : 0, lists->ends.at[index] };
}

/* Zero is empty. */
struct string_words {
	struct interner names;        /* numbers the folded words; the caller may clear it */
	struct word_lists of_strings; /* a word may be in a list several times */
	struct word_lists of_pieces;
	struct tokens tokens;
	struct buf values;
};

void string_words_release(struct string_words *w);
/* Adds a list for each line of the text, which all end in LF. */
void string_words_add(struct string_words *w, struct slice lines, struct word_lists *out);
/*
 * Replaces `of_strings`. `used` has a 0 or 1 for each string, and the list of a string with 0 may
 * be left empty.
 */
int scan_string_words(struct scan *scan, const char *used, struct string_words *w,
		      struct error *err);
