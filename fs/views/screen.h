/* Lays out users' text for people: through escape_terminal(), and measured in columns. */
#pragma once

#include "base/buf.h"

enum { SCREEN_WIDTH = 80 };

/*
 * Appends at most `width` columns of the text, ending in an ellipsis if it was cut. Returns how
 * many columns that took.
 */
size_t screen_fit(struct buf *out, struct slice text, size_t width);
/* The same for a name, which loses its start instead. */
size_t screen_fit_end(struct buf *out, struct slice text, size_t width);
/* Appends at most `rows` indented rows, broken at spaces where possible. */
void screen_wrap(struct buf *out, struct slice text, size_t indent, size_t rows);
/* The same for a screen of another width. */
void screen_wrap_within(struct buf *out, struct slice text, size_t indent, size_t rows,
			size_t screen);
void screen_repeat(struct buf *out, const char *text, size_t times);
/* Drops the spaces at the end of the row, and ends it. */
void screen_end_row(struct buf *out);
