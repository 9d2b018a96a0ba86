/* As much of JavaScript's spelling as files of data need. Nothing is ever run. */
#pragma once

#include "base/buf.h"

/* Any other token is one byte of punctuation, which is also its kind. */
enum js_kind {
	JS_END = 0,    /* of the line */
	JS_WORD = 'w', /* a name or a number */
	JS_STRING = 's',
	JS_BROKEN = 'x', /* a string without an end, or with a bad escape */
};

/* Lasts from one line to the next. Zero is the start of a file. */
struct js_lexer {
	struct buf text; /* of the last word or string, with its escapes decoded */
	bool in_comment;
	char open_quote; /* of a string that a backslash continues on the next line */
};

/* Steps over spaces and comments. */
void js_skip(struct js_lexer *lexer, struct slice *line);
/* Takes the token that `line` starts with, or the rest of an open string, and gives its kind. */
char js_take(struct js_lexer *lexer, struct slice *line);

/* Appends a string literal that is safe in a script, also inside HTML. */
void js_put_string(struct buf *out, struct slice text);
