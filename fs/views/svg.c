#include "fs/views/svg.h"

#include <math.h>

#include "base/escape.h"

const char *const svg_line_colours[SVG_LINE_COLOURS] = { "#0072b2", "#d55e00", "#009e73",
							 "#cc79a7", "#e69f00", "#56b4e9" };

const struct svg_font svg_title = { 17, SVG_INK, "start", true };
const struct svg_font svg_small_title = { 16, SVG_INK, "start", true };
const struct svg_font svg_left = { 12, SVG_INK, "start" };
const struct svg_font svg_centred = { 12, SVG_INK, "middle" };
const struct svg_font svg_right = { 12, SVG_INK, "end" };
const struct svg_font svg_faint_left = { 12, SVG_FAINT_INK, "start" };
const struct svg_font svg_faint_centred = { 12, SVG_FAINT_INK, "middle" };
const struct svg_font svg_faint_right = { 12, SVG_FAINT_INK, "end" };

void markup_add_text(struct buf *out, struct slice text)
{
	/* XML has no way to write the last two, U+FFFE and U+FFFF. */
	static const char *const swaps[][2] = {
		{ "&", "&amp;" },
		{ "<", "&lt;" },
		{ ">", "&gt;" },
		{ "\xef\xbf\xbe", "\xef\xbf\xbd" },
		{ "\xef\xbf\xbf", "\xef\xbf\xbd" },
	};
	AUTO_BUF safe = { 0 };

	escape_terminal(&safe, text);
	for (struct slice rest = buf_slice(&safe); rest.len;) {
		size_t i = 0;

		while (i < COUNT_OF(swaps) && !slice_skip(&rest, slice_of(swaps[i][0])))
			i++;
		if (i < COUNT_OF(swaps)) {
			buf_adds(out, swaps[i][1]);
		} else {
			buf_addc(out, *rest.ptr);
			rest = slice_from(rest, 1);
		}
	}
}

static void add_title(struct buf *out, const char *title)
{
	buf_adds(out, "<title>");
	markup_add_text(out, slice_of(title));
	buf_adds(out, "</title>");
}

void svg_open(struct buf *out, int width, int height, const char *title)
{
	buf_adds(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	svg_open_element(out, width, height, title);
}

void svg_open_element(struct buf *out, int width, int height, const char *title)
{
	buf_printf(out,
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		   "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\">\n",
		   width, height, width, height);
	add_title(out, title);
	buf_addc(out, '\n');
	svg_rect(out, (struct svg_point){ 0, 0 }, (struct svg_point){ width, height }, "#ffffff",
		 NULL);
}

void svg_close(struct buf *out)
{
	buf_adds(out, "</svg>\n");
}

void svg_text(struct buf *out, struct svg_point at, const struct svg_font *font, const char *text)
{
	buf_printf(out,
		   "<text x=\"%g\" y=\"%g\" font-size=\"%d\" fill=\"%s\" text-anchor=\"%s\"%s>",
		   at.x, at.y, font->size, font->colour, font->anchor,
		   font->bold ? " font-weight=\"bold\"" : "");
	markup_add_text(out, slice_of(text));
	buf_adds(out, "</text>\n");
}

void svg_line(struct buf *out, struct svg_point from, struct svg_point to, const char *colour)
{
	buf_printf(out, "<line x1=\"%g\" y1=\"%g\" x2=\"%g\" y2=\"%g\" stroke=\"%s\"/>\n", from.x,
		   from.y, to.x, to.y, colour);
}

void svg_rect(struct buf *out, struct svg_point corner, struct svg_point size, const char *colour,
	      const char *tip)
{
	buf_printf(out, "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"%s\">", corner.x,
		   corner.y, size.x, size.y, colour);
	if (tip)
		add_title(out, tip);
	buf_adds(out, "</rect>\n");
}

void svg_legend_item(struct buf *out, struct svg_point *corner, const char *colour,
		     const char *text)
{
	enum { LETTER_WIDTH = 7 };

	svg_rect(out, *corner, (struct svg_point){ 12, 12 }, colour, NULL);
	svg_text(out, (struct svg_point){ corner->x + 17, corner->y + 10 }, &svg_left, text);
	corner->x += 34 + LETTER_WIDTH * (double)strlen(text);
}

double svg_round_step(double least)
{
	double power = pow(10, floor(log10(least)));

	if (least <= 2 * power)
		return least <= power ? power : 2 * power;
	return least <= 5 * power ? 5 * power : 10 * power;
}
