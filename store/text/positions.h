/*
 * A regex or a phrase as Glushkov's automaton, for ASCII text. Each character or class that it
 * names is a position, and a search's state is the set of positions that have just matched. A line
 * is read with an LF before and after it, which is what `^` and `$` match. automaton.h runs it.
 */
#pragma once

#include "text/match.h"

typedef unsigned __int128 position_set;

enum { ASCII_BYTES = 128, MOST_POSITIONS = 126 };

struct positions {
	position_set of_byte[ASCII_BYTES];   /* those that match it */
	position_set follow[MOST_POSITIONS]; /* those that may come after each */
	position_set first, last;            /* with which a match may start, and end */
	uint32_t count;
	bool is_exact; /* otherwise it leaves out conditions such as `\b`, and finds too much */
};

/*
 * Each gives NULL if it needs too many positions, matches an empty text, or has syntax or
 * characters that this does not know. The caller frees the result.
 */
struct positions *positions_of_regex(struct slice pattern); /* which compiles */
struct positions *positions_of_phrase(struct slice text, enum match_kind kind);
