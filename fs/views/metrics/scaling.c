/* scaling/LABEL.tsv, and LABEL.svg with the speedup beside the ideal on logarithmic axes. */
#include "metrics/scaling.h"

#include <math.h>

#include "base/units.h"
#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/listings.h"
#include "fs/views/metrics/metrics.h"
#include "fs/views/screen.h"
#include "fs/views/svg.h"

enum { WIDTH = 760, HEIGHT = 500, LEFT = 84, RIGHT = 700, TOP = 96, BOTTOM = 420, MARGIN = 24 };
enum { LABEL_COLUMNS = 40, NOTE_PIXELS = 54, MOST_GRID_LINES = 9 };
enum { LEGEND_PITCH = 20, LEGEND_COLUMNS = 90 };

static void write_table(struct buf *out, const struct scaling_curves *s)
{
	AUTO_BUF value = { 0 };

	buf_adds(out, "value\truns\truntime_s\tstddev\tspeedup\tefficiency\n");
	vec_each(point, &s->points) {
		buf_set(&value, point->value);
		if (s->curves > 1 && point->settings.len)
			buf_printf(&value, " [%.*s]", FMT(point->settings));
		put_text_cell(out, buf_slice(&value));
		put_integer_cell(out, (int64_t)point->runtime.count);
		number_print(out, number_trim(number_near(point->runtime.mean)));
		buf_addc(out, '\t');
		put_rounded_cell(out, sqrt(spread_variance(point->runtime)), 6);
		put_rounded_cell(out, point->speedup, 6);
		put_rounded_cell(out, point->efficiency, 6);
		end_row(out);
	}
}

/* The ends of the axes are logarithms to base 2. */
struct scaling_chart {
	struct buf *out;
	VEC(struct scaling_point) points;            /* that can be drawn */
	size_t curves, starts[SVG_LINE_COLOURS + 1]; /* among those */
	double left, right, low, high;
};

static void chart_release(struct scaling_chart *c)
{
	vec_release(&c->points);
}

static struct svg_point place(const struct scaling_chart *c, double amount, double speedup)
{
	double x = (log2(amount) - c->left) / (c->right - c->left);
	double y = (log2(speedup) - c->low) / (c->high - c->low);

	return (struct svg_point){ LEFT + (RIGHT - LEFT) * x,
				   BOTTOM - (BOTTOM - TOP) * fmax(fmin(y, 1), 0) };
}

static double ideal(const struct scaling_point *point)
{
	return point->speedup / point->efficiency;
}

/* NaN without repeats. */
static double noise_of(const struct scaling_point *point)
{
	return sqrt(spread_variance(point->runtime)) / point->runtime.mean;
}

static void draw_axes(struct scaling_chart *c, const char *label)
{
	c->left = INFINITY;
	c->right = -INFINITY;
	c->high = 1;
	vec_each(point, &c->points) {
		c->left = fmin(c->left, log2(point->amount));
		c->right = fmax(c->right, log2(point->amount));
		c->low = fmin(c->low, log2(point->speedup / (1 + fmax(noise_of(point), 0))));
		c->high = fmax(c->high, log2(fmax(point->speedup, ideal(point))));
	}

	double span = fmax(c->right - c->left, 1);
	int step = (int)ceil((c->high - c->low) / MOST_GRID_LINES);
	double room = (c->high - c->low) / 6;

	c->left -= span / 14;
	c->right = c->left + span * 16 / 14;
	c->low -= room;
	c->high += room / 2;
	for (int power = (int)ceil(c->low / step) * step; power <= c->high; power += step) {
		double y = round(place(c, 1, exp2(power)).y) + 0.5;

		svg_line(c->out, (struct svg_point){ LEFT, y }, (struct svg_point){ RIGHT, y },
			 SVG_GRID);
		svg_text(c->out, (struct svg_point){ LEFT - 8, y + 4 }, &svg_faint_right,
			 human_amount(exp2(power)).text);
	}
	svg_line(c->out, (struct svg_point){ LEFT, BOTTOM + 0.5 },
		 (struct svg_point){ RIGHT, BOTTOM + 0.5 }, SVG_FAINT_INK);
	svg_text(c->out, (struct svg_point){ (LEFT + RIGHT) / 2.0, BOTTOM + 44 },
		 &svg_faint_centred, label);
	svg_text(c->out, (struct svg_point){ LEFT - 8, TOP - 8 }, &svg_faint_right, "speedup");
}

static void draw_curve(const struct scaling_chart *c, size_t curve, bool is_ideal)
{
	buf_printf(c->out, "<polyline fill=\"none\" stroke=\"%s\" %s points=\"",
		   is_ideal ? SVG_FAINT_INK : svg_line_colours[curve],
		   is_ideal ? "stroke-dasharray=\"6 4\"" : "stroke-width=\"2\"");
	for (size_t i = c->starts[curve]; i < c->starts[curve + 1]; i++) {
		const struct scaling_point *point = &c->points.at[i];
		struct svg_point at =
			place(c, point->amount, is_ideal ? ideal(point) : point->speedup);

		buf_printf(c->out, "%.1f,%.1f ", at.x, at.y);
	}
	buf_adds(c->out, "\"/>\n");
}

/* The speedup at one standard deviation more of its run time, or less. */
static struct svg_point whisker_end(const struct scaling_chart *c,
				    const struct scaling_point *point, int sign)
{
	return place(c, point->amount,
		     point->speedup / fmax(1 + sign * fmax(noise_of(point), 0), 1e-9));
}

static void draw_points(const struct scaling_chart *c, size_t curve)
{
	for (size_t i = c->starts[curve]; i < c->starts[curve + 1]; i++) {
		const struct scaling_point *point = &c->points.at[i];
		struct svg_point at = place(c, point->amount, point->speedup);

		if (noise_of(point) > 0)
			svg_line(c->out, whisker_end(c, point, 1), whisker_end(c, point, -1),
				 svg_line_colours[curve]);
		buf_printf(c->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\"/>\n", at.x,
			   at.y, svg_line_colours[curve]);
	}
}

/* Marks its value on the axis. Only a single curve leaves room for its figures. */
static void draw_notes(const struct scaling_chart *c, const struct scaling_point *point)
{
	struct svg_point at = whisker_end(c, point, 1);
	AUTO_BUF text = { 0 };

	svg_line(c->out, (struct svg_point){ at.x, BOTTOM }, (struct svg_point){ at.x, BOTTOM + 6 },
		 SVG_FAINT_INK);
	screen_fit(&text, point->value, 10);
	svg_text(c->out, (struct svg_point){ at.x, BOTTOM + 22 }, &svg_faint_centred,
		 buf_string(&text));
	if (c->curves > 1)
		return;
	text.len = 0;
	buf_printf(&text, "%.3g s", point->runtime.mean);
	svg_text(c->out, (struct svg_point){ at.x, at.y + 18 }, &svg_centred, buf_string(&text));
	text.len = 0;
	buf_printf(&text, "%.0f%%", 100 * point->efficiency);
	svg_text(c->out, (struct svg_point){ at.x, at.y + 32 }, &svg_faint_centred,
		 buf_string(&text));
}

/* A row for each curve, and one for those that are left out. */
static void draw_legend(const struct scaling_chart *c, size_t all_curves)
{
	struct svg_point at = { LEFT, HEIGHT - LEGEND_PITCH };

	for (size_t i = 0; i < c->curves; i++) {
		struct slice settings = c->points.at[c->starts[i]].settings;
		AUTO_BUF text = { 0 };

		screen_fit(&text, settings.len ? settings : S("no other setting"), LEGEND_COLUMNS);
		svg_legend_item(c->out, &(struct svg_point){ at.x, at.y }, svg_line_colours[i],
				buf_string(&text));
		at.y += LEGEND_PITCH;
	}

	AUTO_FREE char *rest = xprintf("The table has %zu more", all_curves - c->curves);

	if (all_curves > c->curves)
		svg_text(c->out, (struct svg_point){ at.x, at.y + 10 }, &svg_faint_left, rest);
}

static void choose_points(struct scaling_chart *c, const struct scaling_curves *s)
{
	vec_each(point, &s->points) {
		if (!isnormal(point->efficiency) || point->efficiency < 0 ||
		    !isnormal(ideal(point)))
			continue;

		bool is_new =
			!c->curves || !slice_eq(vec_last(&c->points)->settings, point->settings);

		if (is_new && c->curves == SVG_LINE_COLOURS)
			return;
		c->curves += is_new;
		vec_push(&c->points, *point);
		c->starts[c->curves] = c->points.len;
	}
}

static const char *caption(const struct scaling_chart *c, const struct scaling_curves *s)
{
	if (c->curves > 1)
		return "A curve for each other setting, with one standard deviation. The dashed "
		       "line "
		       "is the ideal.";
	if (c->curves)
		return "Each point has its run time, its efficiency and one standard deviation. "
		       "The "
		       "dashed line is the ideal.";
	return s->curves > 1 ? "No two numbers of this label were run with equal other settings"
			     : "No run has both a run time and a number above 0 for this label";
}

static int by_amount(const void *a, const void *b)
{
	double left = ((const struct scaling_point *)a)->amount;
	double right = ((const struct scaling_point *)b)->amount;

	return (left > right) - (left < right);
}

static void write_picture(struct buf *out, const struct scaling_curves *s, struct slice name)
{
	AUTO(chart_release) struct scaling_chart c = { out };
	AUTO_BUF label = { 0 };
	double noted = -INFINITY;

	screen_fit(&label, name, LABEL_COLUMNS);
	choose_points(&c, s);

	AUTO_FREE char *title = xprintf("Scaling with %s", buf_string(&label));
	int legend = s->curves > 1 ? (int)c.curves * LEGEND_PITCH + LEGEND_PITCH / 2 : 0;

	svg_open(out, WIDTH, c.curves ? HEIGHT + legend : TOP, title);
	svg_text(out, (struct svg_point){ MARGIN, 34 }, &svg_title, title);
	svg_text(out, (struct svg_point){ MARGIN, 56 }, &svg_faint_left, caption(&c, s));
	if (c.curves)
		draw_axes(&c, buf_string(&label));
	for (size_t i = 0; i < c.curves; i++)
		draw_curve(&c, i, true);
	for (size_t i = 0; i < c.curves; i++) {
		draw_curve(&c, i, false);
		draw_points(&c, i);
	}
	if (c.curves && legend)
		draw_legend(&c, s->curves);
	vec_sort(&c.points, by_amount);
	vec_each(point, &c.points) {
		double x = place(&c, point->amount, 1).x;

		if (x < noted + NOTE_PIXELS)
			continue;
		draw_notes(&c, point);
		noted = x;
	}
	svg_close(out);
}

static int scaling_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(scaling_release) struct scaling_curves s = { 0 };
	AUTO_BUF label = { 0 };
	bool is_picture = node_label_file(node, &label);

	TRY(scaling_measure(&s, node_scope(node), buf_slice(&label), err));
	if (is_picture)
		write_picture(rendering_text(rendering), &s, buf_slice(&label));
	else
		write_table(rendering_text(rendering), &s);
	return 0;
}

static const struct node_type scaling_file = { NODE_FILE, .render = scaling_render };

static int scaling_lookup(const struct node *dir, struct slice name, struct node *child,
			  struct error *err)
{
	AUTO_BUF label = { 0 };

	TRY(label_file_name(name, &label, err));
	child->type = &scaling_file;
	return label_check(node_scope(dir), buf_slice(&label), err);
}

const struct node_type scaling_dir = {
	NODE_DIR,
	.lookup = scaling_lookup,
	.render = scaling_list,
	.example = &(const struct entry){ "LABEL.tsv",
					  "speedup and efficiency; LABEL.svg draws them" },
};
