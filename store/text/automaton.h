/*
 * Reads a line piece by piece, and tells whether a regex or a phrase (positions.h) matches it. The
 * state after a piece is a small number, so what many lines share needs to be read only once.
 *
 * A piece may be known only in outline, such as "a digit". A state is therefore two sets of
 * positions: those that may have matched, and those that must have. Where the two disagree about a
 * match, and at any byte that is not plain ASCII, the verdict is VERDICT_MAYBE, and the caller asks
 * PCRE2 or a matcher about the whole line.
 */
#pragma once

#include "text/positions.h"

enum match_verdict { VERDICT_NO, VERDICT_MAYBE, VERDICT_YES };

enum wildcard { ANY_DIGIT, ANY_DIGIT_OR_NONE, ANY_LOWER_HEX, ANY_UPPER_HEX, WILDCARDS };

/* No state is 0. Nothing that follows changes the first two. */
typedef uint32_t automaton_state;
enum { STATE_MATCHED = 1, STATE_UNSURE = 2 };

static inline bool state_is_final(automaton_state state)
{
	return state <= STATE_UNSURE;
}

/* Works its states out as they are reached, so it serves one thread. It borrows the positions. */
struct automaton;

struct automaton *automaton_new(const struct positions *positions);
void automaton_free(struct automaton *a);
DEFINE_AUTO(struct automaton, automaton_free);

/* Before a line. */
automaton_state automaton_start(struct automaton *a);
automaton_state automaton_read(struct automaton *a, automaton_state state, struct slice text);
automaton_state automaton_read_any(struct automaton *a, automaton_state state,
				   enum wildcard wildcard, uint32_t times);
/* After one of two texts, if it is not known which. */
automaton_state automaton_either(struct automaton *a, automaton_state one, automaton_state other);

/* The state that stands for one of another automaton with the same positions. */
automaton_state automaton_take_state(struct automaton *a, const struct automaton *other,
				     automaton_state state);

/* Whether the later state is in doubt about a position that the earlier one was sure of. */
bool automaton_has_new_doubt(const struct automaton *a, automaton_state earlier,
			     automaton_state later);
/* Whether the text so far has a match. */
enum match_verdict automaton_verdict(const struct automaton *a, automaton_state state);
/* The same if the line ends here. */
enum match_verdict automaton_finish(struct automaton *a, automaton_state state);
