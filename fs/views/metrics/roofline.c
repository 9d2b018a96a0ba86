/*
 * by-run/RUN/roofline.svg: each kernel's operations per second against its operations per byte, on
 * logarithmic axes. The memory's peak is a roof that rises, and each peak of arithmetic a flat one.
 */
#include <math.h>

#include "fs/views/metrics/hotspots.h"
#include "fs/views/metrics/metrics.h"
#include "fs/views/screen.h"
#include "fs/views/svg.h"
#include "metrics/hotspots.h"

enum { WIDTH = 1000, HEIGHT = 560, LEFT = 100, TOP = 70, PLOT_WIDTH = 560, PLOT_HEIGHT = 430 };
enum { MOST_NAMED = 12, MOST_POINTS = 500, MOST_TICKS = 10, NAME_WIDTH = 34, TITLE_WIDTH = 80 };
enum { LEGEND_LEFT = LEFT + PLOT_WIDTH + 36, LEGEND_STEP = 36, NUMBER_RADIUS = 10 };

#define POINT_COLOUR "#2a6fb0"
#define ROOF_COLOUR "#c2451a"

static const struct svg_font on_point = { 11, "#ffffff", "middle", true };
static const struct svg_font off_point = { 11, POINT_COLOUR, "middle", true };
static const struct svg_font on_roof = { 12, ROOF_COLOUR, "end" };

static const char *const peak_names[PEAK_COUNT] = { "Memory", "Peak", "FP64", "FP32" };

/* Positions are logarithms to the base 10, of operations per byte and per second. */
struct roofline {
	struct buf *out;
	VEC(const struct hotspot *) points;
	double peaks[PEAK_COUNT]; /* likewise, or NaN */
	struct svg_point low, high;
};

static void roofline_release(struct roofline *r)
{
	vec_release(&r->points);
}

static struct svg_point position_of(const struct hotspot *hotspot)
{
	return (struct svg_point){ log10(hotspot->figures[HOTSPOT_INTENSITY]),
				   log10(hotspot->figures[HOTSPOT_FLOPS]) };
}

static struct svg_point place(const struct roofline *r, double x, double y)
{
	return (struct svg_point){ LEFT + PLOT_WIDTH * (x - r->low.x) / (r->high.x - r->low.x),
				   TOP + PLOT_HEIGHT * (r->high.y - y) / (r->high.y - r->low.y) };
}

/* Either may be NaN. */
static void include(struct roofline *r, double x, double y)
{
	r->low = (struct svg_point){ fmin(r->low.x, x), fmin(r->low.y, y) };
	r->high = (struct svg_point){ fmax(r->high.x, x), fmax(r->high.y, y) };
}

/* Whole powers of ten around the points, the roof above each, and the roofs' corners. */
static void choose_ranges(struct roofline *r)
{
	const double margin = 0.2;
	double memory = r->peaks[PEAK_BANDWIDTH];
	double top = NAN;

	r->low = r->high = (struct svg_point){ NAN, NAN };
	for (size_t peak = PEAK_FLOPS; peak < PEAK_COUNT; peak++) {
		include(r, r->peaks[peak] - memory, r->peaks[peak]);
		top = fmax(top, r->peaks[peak]);
	}
	vec_each(point, &r->points) {
		struct svg_point at = position_of(*point);

		include(r, at.x, at.y);
		include(r, at.x, fmin(at.x + memory, top));
	}
	r->low = (struct svg_point){ floor(r->low.x - margin), floor(r->low.y - margin) };
	r->high = (struct svg_point){ ceil(r->high.x + margin), ceil(r->high.y + margin) };
}

/* Such as "4.81 TB/s". */
static char *amount_text(double value, const char *unit)
{
	int steps = 0;

	for (; value >= 999.5 && steps < (int)strlen("kMGTPE"); steps++)
		value /= 1000;
	return xprintf("%.3g %.*s%s", value, steps > 0, &"kMGTPE"[MAX(steps - 1, 0)], unit);
}

static void draw_axes(const struct roofline *r)
{
	int x_step = 1 + (int)(r->high.x - r->low.x) / MOST_TICKS;
	int y_step = 1 + (int)(r->high.y - r->low.y) / MOST_TICKS;

	for (int x = (int)r->low.x; x <= (int)r->high.x; x += x_step) {
		struct svg_point foot = place(r, x, r->low.y);
		AUTO_FREE char *text = xprintf("%g", pow(10, x));

		svg_line(r->out, foot, place(r, x, r->high.y), SVG_GRID);
		svg_text(r->out, (struct svg_point){ foot.x, foot.y + 18 }, &svg_faint_centred,
			 text);
	}
	for (int y = (int)r->low.y; y <= (int)r->high.y; y += y_step) {
		struct svg_point side = place(r, r->low.x, y);
		AUTO_FREE char *text = amount_text(pow(10, y), "FLOP/s");

		svg_line(r->out, side, place(r, r->high.x, y), SVG_GRID);
		svg_text(r->out, (struct svg_point){ side.x - 8, side.y + 4 }, &svg_faint_right,
			 text);
	}
	svg_text(r->out, (struct svg_point){ LEFT + PLOT_WIDTH / 2.0, TOP + PLOT_HEIGHT + 42 },
		 &svg_faint_centred, "arithmetic intensity (FLOP per byte of memory traffic)");
}

static void draw_roof(const struct roofline *r, struct svg_point from, struct svg_point to)
{
	buf_printf(r->out,
		   "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"" ROOF_COLOUR
		   "\" stroke-width=\"2\"/>\n",
		   from.x, from.y, to.x, to.y);
}

static void name_roof(const struct roofline *r, enum device_peak peak, struct svg_point at)
{
	AUTO_FREE char *amount =
		amount_text(pow(10, r->peaks[peak]), peak == PEAK_BANDWIDTH ? "B/s" : "FLOP/s");
	AUTO_FREE char *text = xprintf("%s %s", peak_names[peak], amount);

	svg_text(r->out, at, &on_roof, text);
}

static void draw_roofs(const struct roofline *r)
{
	double memory = r->peaks[PEAK_BANDWIDTH];
	double top = NAN;

	for (size_t peak = PEAK_FLOPS; peak < PEAK_COUNT; peak++) {
		double y = r->peaks[peak];

		if (isnan(y))
			continue;

		struct svg_point end = place(r, r->high.x, y);

		/* The two precisions may be close, so their names go on opposite sides. */
		name_roof(r, peak,
			  (struct svg_point){ end.x - 4,
					      end.y + (peak == PEAK_DOUBLE_FLOPS ? 16 : -6) });
		draw_roof(r, place(r, fmax(y - memory, r->low.x), y), end);
		top = fmax(top, y);
	}
	if (isnan(memory))
		return;

	double left = fmax(r->low.x, r->low.y - memory);
	double right = fmin(r->high.x, fmin(top, r->high.y) - memory);
	struct svg_point from = place(r, left, left + memory);
	struct svg_point to = place(r, right, right + memory);

	draw_roof(r, from, to);
	buf_printf(r->out, "<g transform=\"rotate(%.1f %.1f %.1f)\">\n",
		   atan2(to.y - from.y, to.x - from.x) * 180 / M_PI, to.x, to.y);
	name_roof(r, PEAK_BANDWIDTH, (struct svg_point){ to.x - 24, to.y - 7 });
	buf_adds(r->out, "</g>\n");
}

static void draw_disc(const struct roofline *r, size_t index, struct svg_point at, int radius,
		      const char *colour)
{
	buf_printf(
		r->out,
		"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\" stroke=\"#ffffff\"><title>",
		at.x, at.y, radius, colour);
	markup_add_text(r->out, slice_of(r->points.at[index]->name));
	buf_adds(r->out, "</title></circle>\n");
}

/* One that is not on its point is white, so that it is not taken for one. */
static void draw_number(const struct roofline *r, size_t index, struct svg_point at, bool has_moved)
{
	AUTO_FREE char *number = xprintf("%zu", index + 1);

	draw_disc(r, index, at, NUMBER_RADIUS, has_moved ? "#ffffff" : POINT_COLOUR);
	svg_text(r->out, (struct svg_point){ at.x, at.y + 4 }, has_moved ? &off_point : &on_point,
		 number);
}

static bool is_covered(struct svg_point at, const struct svg_point *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (hypot(at.x - numbers[i].x, at.y - numbers[i].y) < 2 * NUMBER_RADIUS)
			return true;
	return false;
}

/* The longest have their number, which steps down and aside where it would cover another. */
static void draw_points(const struct roofline *r)
{
	struct svg_point numbers[MOST_NAMED];
	bool has_moved[MOST_NAMED];
	size_t named = MIN(r->points.len, MOST_NAMED);

	for (size_t i = 0; i < r->points.len; i++) {
		struct svg_point position = position_of(r->points.at[i]);
		struct svg_point at = place(r, position.x, position.y);

		if (i < named) {
			numbers[i] = at;
			has_moved[i] = is_covered(at, numbers, i);
			for (int step = 0; is_covered(numbers[i], numbers, i); step++) {
				int ring = 3 + step / 4 * 2;
				double angle = step % 4 * M_PI / 4;

				numbers[i] = (struct svg_point){
					at.x + ring * NUMBER_RADIUS * cos(angle),
					at.y + ring * NUMBER_RADIUS * sin(angle)
				};
			}
			svg_line(r->out, at, numbers[i], POINT_COLOUR);
		}
		draw_disc(r, i, at, 3, POINT_COLOUR);
	}
	for (size_t i = 0; i < named; i++)
		draw_number(r, i, numbers[i], has_moved[i]);
}

static void draw_legend_row(const struct roofline *r, size_t index)
{
	const struct hotspot *hotspot = r->points.at[index];
	struct svg_point at = { LEGEND_LEFT, TOP + 8 + LEGEND_STEP * (double)index };
	AUTO_FREE char *flops = amount_text(hotspot->figures[HOTSPOT_FLOPS], "FLOP/s");
	AUTO_BUF name = { 0 };
	AUTO_BUF detail = { 0 };

	screen_fit(&name, slice_of(hotspot->name), NAME_WIDTH);
	if (!isnan(hotspot->figures[HOTSPOT_SHARE]))
		buf_printf(&detail, "%.0f%% of time, ", 100 * hotspot->figures[HOTSPOT_SHARE]);
	buf_printf(&detail, "%s, %.3g FLOP/B", flops, hotspot->figures[HOTSPOT_INTENSITY]);
	draw_number(r, index, at, false);
	svg_text(r->out, (struct svg_point){ at.x + 16, at.y + 4 }, &svg_left, buf_string(&name));
	svg_text(r->out, (struct svg_point){ at.x + 16, at.y + 19 }, &svg_faint_left,
		 buf_string(&detail));
}

static void draw_titles(const struct roofline *r, const struct run *run, size_t hotspots)
{
	AUTO_BUF title = { 0 };
	AUTO_BUF remark = { 0 };
	bool has_rising_roof = !isnan(r->peaks[PEAK_BANDWIDTH]);
	bool has_flat_roof = false;

	for (size_t peak = PEAK_FLOPS; peak < PEAK_COUNT; peak++)
		has_flat_roof |= !isnan(r->peaks[peak]);
	buf_adds(&title, "Roofline of ");
	screen_fit_end(&title, slice_of(run->name), TITLE_WIDTH);
	if (!hotspots)
		buf_adds(&remark, "The run has no kernels or regions.");
	else if (r->points.len < hotspots)
		buf_printf(&remark,
			   "%zu of %zu kernels or regions are shown. Each needs flops and "
			   "arithmetic_intensity in hotspots.tsv. ",
			   r->points.len, hotspots);
	if (r->points.len && !(has_rising_roof && has_flat_roof))
		buf_printf(&remark, "The file gives no %s.",
			   has_rising_roof ? "peak of arithmetic"
			   : has_flat_roof ? "peak of memory"
					   : "peaks, so there are no roofs");
	svg_open(r->out, WIDTH, r->points.len ? HEIGHT : TOP, buf_string(&title));
	svg_text(r->out, (struct svg_point){ 20, 28 }, &svg_small_title, buf_string(&title));
	svg_text(r->out, (struct svg_point){ 20, 48 }, &svg_faint_left, buf_string(&remark));
}

static int roofline_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_HOTSPOTS hotspots = { 0 };
	AUTO(roofline_release) struct roofline r = { rendering_text(rendering) };

	TRY(hotspots_find(&hotspots, node->snapshot, node_run(node), err));
	vec_each(hotspot, &hotspots.list)
		if (isfinite(position_of(hotspot).x + position_of(hotspot).y) &&
		    r.points.len < MOST_POINTS)
			vec_push(&r.points, hotspot);
	for (size_t peak = 0; peak < PEAK_COUNT; peak++)
		r.peaks[peak] = log10(run_peak(node_run(node), (enum device_peak)peak));
	draw_titles(&r, node_run(node), hotspots.list.len);
	if (r.points.len) {
		choose_ranges(&r);
		draw_axes(&r);
		draw_roofs(&r);
		draw_points(&r);
	}
	for (size_t i = 0; i < MIN(r.points.len, MOST_NAMED); i++)
		draw_legend_row(&r, i);
	svg_close(r.out);
	return 0;
}

const struct node_type run_roofline_file = { .kind = NODE_FILE, .render = roofline_render };
