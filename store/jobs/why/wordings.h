/*
 * What a line of a job's output says, going by its words alone. wordings.c has the table, and
 * wording_match.c finds all of its rows in a line in one pass.
 */
#pragma once

#include "jobs/why/cause.h"

enum role {
	ROLE_WORK,     /* anything else: it shows that the job was alive */
	ROLE_PROGRESS, /* a step of its main loop, which shows that better */
	ROLE_NEUTRAL,  /* shows nothing: a stack frame, a launcher's advice, a site's epilogue */
	ROLE_HARMLESS, /* has the words of an error, and is none */
	ROLE_MILD,     /* a level below error, which disarms the words that follow it */
	/* Roots. */
	ROLE_HINT,   /* words that tell what an error is about, and alone prove none */
	ROLE_ERROR,  /* a program may go on after it */
	ROLE_FATAL,  /* its process ends */
	ROLE_HEADER, /* the same, and its message is on the next lines */
	/* What follows from a root. */
	ROLE_CONSEQUENCE, /* it gives the cause only if nothing explains it */
	ROLE_TEARDOWN,    /* a launcher reports that a process has failed */
	ROLE_STOP,        /* processes are told to stop, by the scheduler if there is a cause */
	/* The frame around exceptions. */
	ROLE_TRACEBACK,
	ROLE_CHAIN,   /* the next exception came of the last */
	ROLE_IGNORED, /* the next exception ends nothing */
};

/*
 * A pattern matches anywhere in a line. Its small letters match in any case. `*` is any text, `#`
 * a number, \b the edge of a word, and `^` and `$` are the ends of the line without its rank label
 * and indentation. After any `^` or \b it starts with four plain characters; a line has a space
 * before and after it.
 */
struct wording_row {
	enum role role;
	enum cause cause;
	const char *const *patterns; /* ended by NULL */
};

/* The first row that matches gives the role, and the first with a cause gives that. */
extern const struct wording_row wording_rows[];
extern const size_t wording_row_count;

struct meaning {
	enum role role;
	enum cause cause;  /* CAUSE_PROGRAM_ERROR for a root that says no more */
	struct slice mark; /* the words that decided */
};

enum { LONGEST_WORDED = 2048 };

/* For a trimmed line. Only its first LONGEST_WORDED bytes count. */
struct meaning meaning_of(struct slice text);
/* ROLE_WORK, ROLE_PROGRESS or ROLE_NEUTRAL if the text has that role whatever its numbers are. */
enum role role_for_any_numbers(struct slice text);
