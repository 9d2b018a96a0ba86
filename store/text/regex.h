/* Perl-compatible regular expressions over lines, by PCRE2, with Unicode's classes. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Immutable, so threads may share it. */
struct regex;

/* -EINVAL with PCRE2's message and the offset. */
int regex_compile(struct slice pattern, struct regex **out, struct error *err);
void regex_free(struct regex *regex);
DEFINE_AUTO(struct regex, regex_free);
bool regex_has_group(const struct regex *regex, const char *name);

/* How a line is shown to the regex. */
enum regex_view {
	REGEX_AS_TEXT,  /* an ANSI escape is a space, and a broken byte is U+FFFD */
	REGEX_IN_PLACE, /* a broken byte is a question mark, so that groups lie in the line */
};

/* Scratch memory for one thread. The regex outlives it. */
struct regex_run;

struct regex_run *regex_run_new(const struct regex *regex, enum regex_view view);
void regex_run_free(struct regex_run *run);
DEFINE_AUTO(struct regex_run, regex_run_free);

/* 1 if the line, without its LF, matches. -E2BIG names a limit. Can be cancelled. */
int regex_test(struct regex_run *run, struct slice line, struct error *err);

/* After a match of `line` in place: what the group took. Its `ptr` is NULL if it had no part. */
struct slice regex_group(const struct regex_run *run, struct slice line, const char *name);
/* The names of its groups in turn, and then NULL. One that several groups have comes as often. */
const char *regex_group_name(const struct regex_run *run, size_t index);

/*
 * For a pattern that compiles: appends texts, each ended by LF, so that every match holds one of
 * them: as it is if *has_case, and else in some case. Returns false if it knows of none.
 */
bool regex_literals(struct slice pattern, struct buf *out, bool *has_case);

/* For an ELEMENT_CLASS (regex_syntax.h): a bit for each ASCII character that it matches. */
unsigned __int128 regex_class_members(struct slice class, bool ignores_case);
