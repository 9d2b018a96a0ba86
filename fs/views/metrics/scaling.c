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

#define LINE_COLOUR "#0072b2"

static void write_table(struct buf *out, const struct scaling_curve *s)
{
	buf_adds(out, "value\truns\truntime_s\tstddev\tspeedup\tefficiency\n");
	vec_each(point, &s->points) {
		put_text_cell(out, point->value);
		put_integer_cell(out, (int64_t)point->runs);
		number_print(out, number_trim(point->runtime));
		buf_addc(out, '\t');
		put_rounded_cell(out, point->stddev, 6);
		put_rounded_cell(out, point->speedup, 6);
		put_rounded_cell(out, point->efficiency, 6);
		end_row(out);
	}
}

/* The ends of the axes are logarithms to base 2. */
struct scaling_chart {
	struct buf *out;
	VEC(struct scaling_point) points; /* that can be drawn */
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
	return point->stddev / number_real(point->runtime);
}

static void draw_axes(struct scaling_chart *c, const char *label)
{
	double span = fmax(log2(vec_last(&c->points)->amount / c->points.at[0].amount), 1);

	c->left = log2(c->points.at[0].amount) - span / 14;
	c->right = c->left + span * 16 / 14;
	c->high = 1;
	vec_each(point, &c->points) {
		c->low = fmin(c->low, log2(point->speedup / (1 + fmax(noise_of(point), 0))));
		c->high = fmax(c->high, log2(fmax(point->speedup, ideal(point))));
	}

	int step = (int)ceil((c->high - c->low) / MOST_GRID_LINES);
	double room = (c->high - c->low) / 6;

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

static void draw_curve(const struct scaling_chart *c, bool is_ideal)
{
	buf_printf(c->out, "<polyline fill=\"none\" stroke=\"%s\" %s points=\"",
		   is_ideal ? SVG_FAINT_INK : LINE_COLOUR,
		   is_ideal ? "stroke-dasharray=\"6 4\"" : "stroke-width=\"2\"");
	vec_each(point, &c->points) {
		struct svg_point at =
			place(c, point->amount, is_ideal ? ideal(point) : point->speedup);

		buf_printf(c->out, "%.1f,%.1f ", at.x, at.y);
	}
	buf_adds(c->out, "\"/>\n");
}

/* Its whisker is the speedup at one standard deviation more and less of its run time. */
static void draw_point(const struct scaling_chart *c, const struct scaling_point *point,
		       bool has_room)
{
	struct svg_point at = place(c, point->amount, point->speedup);
	double noise = noise_of(point);
	double bottom = at.y;
	AUTO_BUF text = { 0 };

	if (noise > 0) {
		struct svg_point low = place(c, point->amount, point->speedup / (1 + noise));

		svg_line(c->out, low,
			 place(c, point->amount, point->speedup / fmax(1 - noise, 1e-9)),
			 LINE_COLOUR);
		bottom = low.y;
	}
	buf_printf(c->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"" LINE_COLOUR "\"/>\n",
		   at.x, at.y);
	if (!has_room)
		return;
	svg_line(c->out, (struct svg_point){ at.x, BOTTOM }, (struct svg_point){ at.x, BOTTOM + 6 },
		 SVG_FAINT_INK);
	screen_fit(&text, point->value, 10);
	svg_text(c->out, (struct svg_point){ at.x, BOTTOM + 22 }, &svg_faint_centred,
		 buf_string(&text));
	text.len = 0;
	buf_printf(&text, "%.3g s", number_real(point->runtime));
	svg_text(c->out, (struct svg_point){ at.x, bottom + 18 }, &svg_centred, buf_string(&text));
	text.len = 0;
	buf_printf(&text, "%.0f%%", 100 * point->efficiency);
	svg_text(c->out, (struct svg_point){ at.x, bottom + 32 }, &svg_faint_centred,
		 buf_string(&text));
}

static void write_picture(struct buf *out, const struct scaling_curve *s, struct slice name)
{
	AUTO(chart_release) struct scaling_chart c = { out };
	AUTO_BUF label = { 0 };
	double noted = -INFINITY;

	screen_fit(&label, name, LABEL_COLUMNS);
	vec_each(point, &s->points)
		if (isnormal(point->efficiency) && point->efficiency > 0 && isnormal(ideal(point)))
			vec_push(&c.points, *point);

	AUTO_FREE char *title = xprintf("Scaling with %s", buf_string(&label));

	svg_open(out, WIDTH, c.points.len ? HEIGHT : TOP, title);
	svg_text(out, (struct svg_point){ MARGIN, 34 }, &svg_title, title);
	svg_text(out, (struct svg_point){ MARGIN, 56 }, &svg_faint_left,
		 c.points.len ? "Each point has its run time, its efficiency and one standard "
				"deviation. The dashed line is the ideal."
			      : "No run has both a run time and a number above 0 for this label");
	if (c.points.len) {
		draw_axes(&c, buf_string(&label));
		draw_curve(&c, true);
		draw_curve(&c, false);
	}
	vec_each(point, &c.points) {
		double x = place(&c, point->amount, 1).x;

		draw_point(&c, point, x >= noted + NOTE_PIXELS);
		noted = x >= noted + NOTE_PIXELS ? x : noted;
	}
	svg_close(out);
}

static int scaling_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(scaling_release) struct scaling_curve s = { 0 };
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
