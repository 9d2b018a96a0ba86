/* Keeps the user's text as text in each place where we write it. */
#pragma once

#include "base/buf.h"

#define NAME_LIMIT 255

/* A text cell of a .tsv file. */
void escape_cell(struct buf *out, struct slice text);
/* The same for text that does not start its cell. */
void escape_cell_rest(struct buf *out, struct slice text);

/* For people: drops ANSI sequences, and shows other controls and broken UTF-8 as \xNN. */
void escape_terminal(struct buf *out, struct slice text);

/* A directory entry. A name past NAME_LIMIT bytes is cut and ends in ~HASH. */
void escape_name(struct buf *out, struct slice text);

/* Whether escape_name() may have cut this name, so that only a listing can tell its value. */
bool name_is_cut(struct slice name);

/* Decodes %XX once. Any other % is itself. */
void unescape_name(struct buf *out, struct slice name);

/* The length of the ANSI escape sequence that `text` starts with, or 0. None holds an LF. */
size_t ansi_length(struct slice text);
