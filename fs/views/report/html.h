/* Writes the parts of a page. A `const char *` is our own markup, and a slice is anyone's text. */
#pragma once

#include "base/buf.h"
#include "base/units.h"

#define COLOUR_MAIN "#0072b2"
#define COLOUR_LIGHT "#9ccbe8"
#define COLOUR_BAD "#d55e00"
#define COLOUR_OTHER "#b8bec4"

void html_open_page(struct buf *out, struct slice title);
void html_close_page(struct buf *out);

/* Adds text of at most `columns` columns, or "(not known)" if it is empty. */
void html_add_text(struct buf *out, struct slice text, size_t columns);

/* `headings` has a | between the columns. One that starts with > is for numbers. */
void html_open_table(struct buf *out, const char *headings);
void html_close_table(struct buf *out);
/* A row is its cells between these two. */
void html_open_row(struct buf *out);
void html_close_row(struct buf *out);
void html_text_cell(struct buf *out, struct slice text, size_t columns);
void html_number_cell(struct buf *out, struct label number);
/* A bar whose `length` is from 0 to 1. The first `part` of it, from 0 to 1, has `part_colour`. */
void html_bar_cell(struct buf *out, double length, const char *colour, double part,
		   const char *part_colour);
/* Says under a table how many rows it leaves out, if any. */
void html_add_rest(struct buf *out, size_t count, const char *where);

/* 35%, 0.4% or "under 0.1%"; or a dash if there is no whole. */
struct label percent_label(double part, double whole);
#define NO_FIGURE ((struct label){ "–" })
