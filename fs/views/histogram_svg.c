/* `histogram.svg`. The worst level lies on the axis, where a few lines are easiest to see. */
#include <math.h>

#include "fs/views/histogram.h"
#include "fs/views/screen.h"
#include "fs/views/selection.h"
#include "fs/views/svg.h"

enum { WIDTH = 960, HEIGHT = 440, LEFT = 92, RIGHT = 920, TOP = 100, BOTTOM = 366, MARGIN = 24 };
enum { MOST_BARS = 120, MOST_TICKS = 11, GRID_STEPS = 5, TITLE_COLUMNS = 80 };

/* The colours differ in lightness, and have Okabe and Ito's hues for the colour-blind. */
static const char *const colours[LEVEL_COUNT] = {
	[LEVEL_UNKNOWN] = "#bbbbbb", [LEVEL_DEBUG] = "#0072b2", [LEVEL_INFO] = "#56b4e9",
	[LEVEL_WARNING] = "#f0c842", [LEVEL_ERROR] = "#d55e00", [LEVEL_FATAL] = "#3d0a24",
};

static double x_of(const struct histogram *h, int64_t moment)
{
	double length = (double)(*vec_last(&h->edges) - h->edges.at[0]);

	return LEFT + round((RIGHT - LEFT) * (double)(moment - h->edges.at[0]) / length);
}

/* Returns the count at the top. */
static double draw_grid(struct buf *out, const struct histogram *h)
{
	uint64_t peak = histogram_peak(h, LEVEL_UNKNOWN);
	uint64_t step = (uint64_t)svg_round_step(fmax((double)peak / GRID_STEPS, 1));
	uint64_t top = MAX((peak + step - 1) / step, 1) * step;
	AUTO_FREE char *unit = xprintf("lines per %s", h->edges.step->name);

	for (uint64_t count = 0; count <= top; count += step) {
		double y = BOTTOM + 0.5 - round((BOTTOM - TOP) * (double)count / (double)top);

		svg_line(out, (struct svg_point){ LEFT, y }, (struct svg_point){ RIGHT, y },
			 count ? SVG_GRID : SVG_FAINT_INK);
		svg_text(out, (struct svg_point){ LEFT - 8, y + 4 }, &svg_faint_right,
			 human_count(count).text);
	}
	svg_text(out, (struct svg_point){ LEFT, TOP - 10 }, &svg_faint_left, unit);
	return (double)top;
}

static void draw_ticks(struct buf *out, const struct histogram *h)
{
	AUTO_TIME_AXIS ticks = time_axis_ticks(&h->edges, MOST_TICKS);

	vec_each(moment, &ticks) {
		double x = x_of(h, *moment) - 0.5;

		svg_line(out, (struct svg_point){ x, BOTTOM }, (struct svg_point){ x, BOTTOM + 6 },
			 SVG_FAINT_INK);
		svg_text(out, (struct svg_point){ x, BOTTOM + 20 }, &svg_faint_centred,
			 time_axis_label(&ticks, *moment).text);
	}
}

/* Every level that occurs gets at least a pixel. */
static void draw_bar(struct buf *out, const struct histogram *h, size_t bucket, double top)
{
	double left = x_of(h, h->edges.at[bucket]);
	double width = x_of(h, h->edges.at[bucket + 1]) - left - 1;
	double below = 0;

	for (int level = LEVEL_FATAL; level >= 0; level--) {
		if (!h->counts[bucket][level])
			continue;

		double lines = (double)histogram_lines(h, bucket, level);
		double height = fmax(round((BOTTOM - TOP) * lines / top) - below, 1);
		AUTO_FREE char *tip =
			xprintf("%s: %s %s", moment_label(h->edges.at[bucket]).text,
				human_count(h->counts[bucket][level]).text, level_name(level));

		below += height;
		svg_rect(out, (struct svg_point){ left, BOTTOM - below },
			 (struct svg_point){ width, height }, colours[level], tip);
	}
}

static void draw_legend(struct buf *out, const struct histogram *h)
{
	struct svg_point at = { LEFT, HEIGHT - 34 };

	for (int level = LEVEL_FATAL; level >= 0; level--) {
		uint64_t lines = 0;

		for (size_t bucket = 0; bucket < h->buckets; bucket++)
			lines += h->counts[bucket][level];
		if (!lines)
			continue;

		AUTO_FREE char *text = xprintf("%s %s", level_name(level), human_count(lines).text);

		svg_legend_item(out, &at, colours[level], text);
	}
}

static void draw_subtitle(struct buf *out, const struct histogram *h)
{
	AUTO_BUF text = { 0 };

	buf_printf(&text, "%s line%s", human_count(h->total.lines).text, plural(h->total.lines));
	if (h->buckets) {
		AUTO_FREE char *period =
			period_label(h->total.first / MICROS, h->total.last / MICROS);

		buf_printf(&text, ", %s", period);
	}
	if (h->untimed)
		buf_printf(&text, "; not drawn: %s without a time", human_count(h->untimed).text);
	svg_text(out, (struct svg_point){ MARGIN, 56 }, &svg_faint_left, buf_string(&text));
}

static void draw_chart(struct buf *out, const struct histogram *h)
{
	double top = draw_grid(out, h);

	draw_ticks(out, h);
	for (size_t bucket = 0; bucket < h->buckets; bucket++)
		draw_bar(out, h, bucket, top);
	draw_legend(out, h);
}

static int histogram_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;
	AUTO_HISTOGRAM h = { 0 };
	AUTO_BUF title = { 0 };
	struct buf *out = rendering_text(rendering);

	TRY(node_selection(node, &selection, err));
	TRY(histogram_run(&h, selection, MOST_BARS, err));
	screen_fit(&title, slice_of(node->parent->path), TITLE_COLUMNS);
	svg_open(out, WIDTH, HEIGHT, buf_string(&title));
	svg_text(out, (struct svg_point){ MARGIN, 34 }, &svg_title, buf_string(&title));
	draw_subtitle(out, &h);
	if (h.buckets)
		draw_chart(out, &h);
	else
		svg_text(out, (struct svg_point){ WIDTH / 2.0, HEIGHT / 2.0 }, &svg_faint_centred,
			 h.total.lines ? "No line has a time." : "No line is selected.");
	svg_close(out);
	return 0;
}

const struct node_type histogram_type = { NODE_FILE, .render = histogram_render };
