/*
 * Writes small SVG charts. Coordinates are pixels from the top left. Colours are written as they
 * are, so they must never be users' text.
 */
#pragma once

#include "base/buf.h"

#define SVG_INK "#222222"
#define SVG_FAINT_INK "#666666"
#define SVG_GRID "#e4e4e4"

/* Okabe and Ito's, for colour blindness. */
enum { SVG_LINE_COLOURS = 6 };
extern const char *const svg_line_colours[SVG_LINE_COLOURS];

struct svg_point {
	double x, y;
};

struct svg_font {
	int size;
	const char *colour;
	const char *anchor; /* start, middle or end */
	bool bold;
};

/* The fonts that the charts share. Notes and the labels of axes are faint. */
extern const struct svg_font svg_title, svg_small_title;
extern const struct svg_font svg_left, svg_centred, svg_right;
extern const struct svg_font svg_faint_left, svg_faint_centred, svg_faint_right;

/* Starts a document with a white background. */
void svg_open(struct buf *out, int width, int height, const char *title);
/* The same without XML's declaration, for a picture inside a page. */
void svg_open_element(struct buf *out, int width, int height, const char *title);
void svg_close(struct buf *out);

/* Appends any bytes as the text between tags, in SVG or HTML. It is not fit for an attribute. */
void markup_add_text(struct buf *out, struct slice text);

/* Any bytes stay text. `at` is on the baseline. */
void svg_text(struct buf *out, struct svg_point at, const struct svg_font *font, const char *text);
void svg_line(struct buf *out, struct svg_point from, struct svg_point to, const char *colour);
/* `tip`, unless it is NULL, shows under the pointer. */
void svg_rect(struct buf *out, struct svg_point corner, struct svg_point size, const char *colour,
	      const char *tip);

/* A square of the colour and its meaning. `corner` moves right, to where the next one goes. */
void svg_legend_item(struct buf *out, struct svg_point *corner, const char *colour,
		     const char *text);

/* The smallest of 1, 2 and 5 times a power of ten that is at least `least`, which is positive. */
double svg_round_step(double least);
