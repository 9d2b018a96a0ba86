/* Finds a needle in lines, in any case, seeing the text as text_fold() does. */
#pragma once

#include "base/alloc.h"
#include "base/slice.h"

enum match_kind {
	MATCH_TOKEN,     /* no token character on either side, as grep -iwF */
	MATCH_PREFIX,    /* no token character before it */
	MATCH_SUBSTRING, /* anywhere */
};

/* Holds scratch memory, so it serves one thread at a time. */
struct matcher;

/* The needle is not empty. One that holds an LF matches nothing. */
struct matcher *matcher_new(struct slice needle, enum match_kind kind);
/* The same without vector instructions. */
struct matcher *matcher_new_portable(struct slice needle, enum match_kind kind);
/* Has it pass over plain text whose case differs from this, which is its needle before folding. */
void matcher_require_case(struct matcher *m, struct slice cased);
void matcher_free(struct matcher *m);
DEFINE_AUTO(struct matcher, matcher_free);

/* Whether one line, without its LF, matches. Neither call reads outside its slice. */
bool matcher_test(struct matcher *m, struct slice line);

/*
 * Searches many lines at once, each ended by LF. Returns a pointer into the first line that
 * matches, before its LF, or NULL.
 */
const char *matcher_find(struct matcher *m, struct slice lines);
