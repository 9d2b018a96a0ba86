/* What the rules work with. */
#pragma once

#include "jobs/why/verdict.h"

#define PRINTF_LIKE __attribute__((format(printf, 2, 3)))
/* The arguments of "%.*s" for the user's text in a sentence. */
#define BRIEF(s) FMT(brief(s))

struct inquiry {
	const struct job *job;
	uint32_t attempt;
	const struct job_facts *facts;
	const int64_t *numbers; /* of the facts */
	enum job_state state;   /* theirs, or else what the lines suggest */
	struct clues logs, output, nodes;
	struct evidence *evidence;
	struct verdict *verdict;
	const struct step *step; /* one whose record is to be cited */
};

/* Writes the cause and cites its evidence. False, with nothing written, if it does not apply. */
typedef bool rule(struct inquiry *q);

rule rule_memory, rule_node_failure, rule_node_fault, rule_signal, rule_exit_code, rule_failed_step;
/* Lists the faults on its nodes that no rule has cited. */
void note_coincidences(struct inquiry *q);

struct slice brief(struct slice text);
/* Adds to the cause. Gives true, for `return blame(...)`. */
bool blame(struct inquiry *q, const char *fmt, ...) PRINTF_LIKE;
void note(struct inquiry *q, const char *fmt, ...) PRINTF_LIKE;

/* These give NULL if there is none. */
struct clue *first_clue(const struct clues *clues, enum log_pattern pattern);
struct clue *last_clue(const struct clues *clues, enum log_pattern pattern);
struct clue *last_fault(const struct inquiry *q, enum fault_kind kind);

/* Takes NULL. Returns whether there was a clue. */
bool cite(struct inquiry *q, struct clue *clue);
/* Cites the first log line with the pattern and the first such line of output. */
bool cite_pattern(struct inquiry *q, enum log_pattern pattern);
/* Cites the last errors in its output, or else its last lines. */
void cite_last_words(struct inquiry *q);

/* Whether a time is at most `seconds` before the attempt's end, or either is unknown. */
bool is_near_end(const struct inquiry *q, int64_t time, int64_t seconds);
/* The signal that ended it, or 0; *step is the step that got it, if one is known. */
int64_t fatal_signal(const struct inquiry *q, const struct step **step);
