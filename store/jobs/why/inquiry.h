/*
 * What the rules of verdict.c work with: all that was gathered about one attempt, and the calls
 * with which a rule writes its verdict.
 */
#pragma once

#include "jobs/why/verdict.h"

#define PRINTF_LIKE __attribute__((format(printf, 2, 3)))
/* The arguments of "%.*s" for the user's text in a sentence. */
#define BRIEF(s) FMT(brief(s))

enum { MOST_GROUNDS = 4 };

struct inquiry {
	const struct job *job;
	uint32_t attempt;
	const struct job_facts *facts;
	const int64_t *numbers; /* of the facts */
	enum job_state state;   /* theirs, or else what the lines suggest */
	struct clues logs, nodes;
	/* The lines of verdict->failure. Any may be NULL. */
	struct {
		struct clue *root, *detail, *sequel, *related, *consequence, *teardown, *stop,
			*survived;
		struct clue *last_words[LAST_WORDS];
	} printed;
	bool has_output;
	struct evidence *evidence;
	struct verdict *verdict;
	const struct step *step; /* one whose record is to be cited */
	/* The facts that the rule has gone by, each of which needs a line that gives it. */
	struct ground grounds[MOST_GROUNDS];
	size_t ground_count;
};

/* Writes the cause and cites its evidence. False, with nothing written, if it does not apply. */
typedef bool rule(struct inquiry *q);

rule rule_time_limit, rule_deadline, rule_preempted, rule_dependency, rule_cancelled, rule_requeued;
rule rule_bad_output, rule_launch_failure, rule_rejected, rule_reason, rule_held;
rule rule_memory, rule_signal, rule_exit_code, rule_failed_step;
rule rule_gpu_fault, rule_node_failure, rule_node_fault;
rule rule_printed_error;

/* Which lines of its nodes the rules need, given its logs and output. */
enum node_need { NEEDS_NOTHING, NEEDS_FATAL_XIDS, NEEDS_ALL_FAULTS };
enum node_need node_rules_need(const struct inquiry *q);
/* Lists the faults on its nodes that no rule has cited. */
void note_coincidences(struct inquiry *q);

struct slice brief(struct slice text);
/* Adds to the cause. Gives true, for `return blame(...)`. */
bool blame(struct inquiry *q, const char *fmt, ...) PRINTF_LIKE;
void note(struct inquiry *q, const char *fmt, ...) PRINTF_LIKE;
void advise(struct inquiry *q, const char *advice);

/* These give NULL if there is none. */
struct clue *first_clue(const struct clues *clues, enum log_pattern pattern);
struct clue *last_clue(const struct clues *clues, enum log_pattern pattern);
struct clue *last_fault(const struct inquiry *q, enum fault_kind kind);

/* Takes NULL. Returns whether there was a clue. */
bool cite(struct inquiry *q, struct clue *clue);
/* Cites the clue as the line that shows the cause. */
bool cite_root(struct inquiry *q, struct clue *clue);
/* Cites the first log line with the pattern. */
bool cite_pattern(struct inquiry *q, enum log_pattern pattern);
/* These have a record or log line cited that gives the fact, if the attempt has it. */
void go_by_text(struct inquiry *q, enum job_text field);
void go_by_number(struct inquiry *q, enum job_number field);
/* Cites the root error in its output, with the lines around it. */
void cite_printed_error(struct inquiry *q);
/* The same, or else its last lines, where they prove no cause. */
void cite_last_words(struct inquiry *q);
/* The cause that its output gives, if that is more than a guess which its record contradicts. */
enum cause printed_cause(const struct inquiry *q);
/*
 * Notes the ranks that printed nothing while others waited. Returns their node, if they share one.
 */
struct slice note_silent_ranks(struct inquiry *q);
/* Notes the signal or exit code that it ended with, unless that only came of the teardown. */
void note_exit(struct inquiry *q);

/* Whether a time is at most `seconds` before the attempt's end, or either is unknown. */
bool is_near_end(const struct inquiry *q, int64_t time, int64_t seconds);
/* The signal that ended it, or 0; *step is the step that got it, if one is known. */
int64_t fatal_signal(const struct inquiry *q, const struct step **step);
/* The last step of the attempt, apart from its script, if that failed; or NULL. */
const struct step *fatal_step(const struct inquiry *q);
