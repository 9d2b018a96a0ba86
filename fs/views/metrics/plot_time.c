/* plot.svg over time. A point that stands for several values shows their mean and range. */
#include <math.h>

#include "fs/views/metrics/plot_trace.h"
#include "fs/views/screen.h"
#include "fs/views/time_axis.h"

enum { LEFT = 92, RIGHT = 920, BOTTOM = 366, LEGEND = 424, LEGEND_PITCH = 20, LEGEND_COLUMNS = 54 };
enum { MOST_EDGES = 120, MOST_TICKS = 10, MOST_DOTS = 40 };

#define REST_COLOUR "#999999"

_Static_assert((int)TRACE_LINES <= SVG_LINE_COLOURS, "each line has its own colour");

struct time_chart {
	struct buf *out;
	const struct trace *trace;
	struct plot_scale x, y;
};

static double x_of(const struct time_chart *c, double x)
{
	return LEFT + (RIGHT - LEFT) * plot_scale_share(&c->x, x);
}

static double y_of(const struct time_chart *c, double y)
{
	return BOTTOM - (BOTTOM - PLOT_TOP) * plot_scale_share(&c->y, y);
}

static double x_of_point(const struct time_chart *c, const struct trace_point *p)
{
	return x_of(c, c->trace->first + p->x_sum / (double)p->count);
}

static void draw_grid(struct time_chart *c)
{
	double least = 0;
	double most = 0;

	for (size_t i = 0; i <= c->trace->line_count; i++) {
		const struct trace_line *line =
			i < c->trace->line_count ? &c->trace->lines[i] : &c->trace->rest;

		for (size_t at = 0; at < TRACE_POINTS; at++) {
			least = fmin(least, line->points[at].least);
			most = fmax(most, line->points[at].most);
		}
	}
	c->y = plot_scale_of(least, most);
	for (size_t i = 0; i <= plot_scale_steps(&c->y); i++) {
		double value = (round(c->y.low / c->y.step) + (double)i) * c->y.step;
		double y = round(y_of(c, value)) + 0.5;

		svg_line(c->out, (struct svg_point){ LEFT, y }, (struct svg_point){ RIGHT, y },
			 i ? SVG_GRID : SVG_FAINT_INK);
		svg_text(c->out, (struct svg_point){ LEFT - 8, y + 4 }, &svg_faint_right,
			 human_amount(value).text);
	}
}

static void draw_tick(const struct time_chart *c, double at, const char *label)
{
	double x = round(x_of(c, at)) + 0.5;

	svg_line(c->out, (struct svg_point){ x, BOTTOM }, (struct svg_point){ x, BOTTOM + 6 },
		 SVG_FAINT_INK);
	svg_text(c->out, (struct svg_point){ x, BOTTOM + 20 }, &svg_faint_centred, label);
}

static void draw_elapsed_axis(struct time_chart *c)
{
	c->x = (struct plot_scale){ 0, c->trace->last,
				    svg_round_step(c->trace->last / MOST_TICKS) };
	for (size_t i = 0; (double)i * c->x.step <= c->x.high; i++)
		draw_tick(c, (double)i * c->x.step, human_amount((double)i * c->x.step).text);
	svg_text(c->out, (struct svg_point){ (LEFT + RIGHT) / 2.0, BOTTOM + 38 },
		 &svg_faint_centred, "seconds from the start of the run");
}

static void draw_time_axis(struct time_chart *c)
{
	AUTO_TIME_AXIS edges = time_axis_buckets((int64_t)floor(c->trace->first),
						 (int64_t)floor(c->trace->last), MOST_EDGES);
	AUTO_TIME_AXIS ticks = time_axis_ticks(&edges, MOST_TICKS);

	c->x = (struct plot_scale){ (double)edges.at[0], (double)*vec_last(&edges) };
	vec_each(moment, &ticks)
		draw_tick(c, (double)*moment, time_axis_label(&ticks, *moment).text);
}

static void draw_range(const struct time_chart *c, const struct trace_line *line,
		       const char *colour)
{
	buf_printf(c->out,
		   "<polygon fill=\"%s\" stroke=\"%s\" opacity=\"0.22\" stroke-linejoin=\"round\" "
		   "points=\"",
		   colour, colour);
	for (size_t i = 0; i < (size_t)2 * TRACE_POINTS; i++) {
		bool back = i >= TRACE_POINTS;
		const struct trace_point *p = &line->points[back ? 2 * TRACE_POINTS - 1 - i : i];

		if (p->count)
			buf_printf(c->out, "%.1f,%.1f ", x_of_point(c, p),
				   y_of(c, back ? p->least : p->most));
	}
	buf_adds(c->out, "\"/>\n");
}

static void draw_line(const struct time_chart *c, const struct trace_line *line, const char *colour)
{
	AUTO_FREE VEC(struct svg_point) points = { 0 };
	bool spread = false;

	for (const struct trace_point *p = line->points; p < line->points + TRACE_POINTS; p++) {
		spread |= p->least < p->most;
		if (p->count)
			vec_push(&points, (struct svg_point){ x_of_point(c, p),
							      y_of(c, p->sum / (double)p->count) });
	}
	if (spread)
		draw_range(c, line, colour);
	buf_printf(c->out,
		   "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"1.6\" "
		   "stroke-linejoin=\"round\" points=\"",
		   colour);
	vec_each(p, &points)
		buf_printf(c->out, "%.1f,%.1f ", p->x, p->y);
	buf_adds(c->out, "\"/>\n");
	for (size_t i = 0; i < points.len && points.len <= MOST_DOTS; i++)
		buf_printf(c->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\" fill=\"%s\"/>\n",
			   points.at[i].x, points.at[i].y, colour);
}

static void draw_key(const struct time_chart *c, size_t place, const char *name, const char *colour)
{
	size_t row = place / 2;
	struct svg_point at = { place % 2 ? (LEFT + RIGHT) / 2.0 : LEFT,
				LEGEND + LEGEND_PITCH * (double)row };
	AUTO_BUF text = { 0 };

	screen_fit_end(&text, slice_of(name), LEGEND_COLUMNS);
	svg_rect(c->out, (struct svg_point){ at.x, at.y - 10 }, (struct svg_point){ 12, 12 },
		 colour, name);
	svg_text(c->out, (struct svg_point){ at.x + 17, at.y }, &svg_left, buf_string(&text));
}

static void add_subtitle(struct buf *out, const struct trace *t)
{
	buf_printf(out, "%s %s%s", human_count(t->drawn).text, t->increases ? "increase" : "value",
		   plural(t->drawn));
	if (!t->elapsed) {
		AUTO_FREE char *period = period_label((int64_t)t->first, (int64_t)t->last);

		buf_printf(out, ", %s", period);
	}
	if (t->by_run)
		buf_adds(out, "; each run's mean and range");
	if (t->untimed)
		buf_printf(out, "; not drawn: %s without a time", human_count(t->untimed).text);
}

int plot_over_time(const struct plot *plot, struct error *err)
{
	AUTO(trace_free_p) struct trace *t = NEW(struct trace);
	struct time_chart c = { rendering_text(plot->rendering), t };
	AUTO_BUF subtitle = { 0 };

	TRY(trace_gather(t, plot, err));
	if (!t->line_count)
		return 0;

	int legend_rows = (int)(t->line_count + (t->rest.name != NULL) + 1) / 2;

	add_subtitle(&subtitle, t);
	plot_open(plot, LEGEND + LEGEND_PITCH * legend_rows, buf_string(&subtitle));
	draw_grid(&c);
	(t->elapsed ? draw_elapsed_axis : draw_time_axis)(&c);
	if (t->rest.name) {
		draw_range(&c, &t->rest, REST_COLOUR);
		draw_key(&c, t->line_count, t->rest.name, REST_COLOUR);
	}
	for (size_t i = 0; i < t->line_count; i++) {
		draw_line(&c, &t->lines[i], svg_line_colours[i]);
		draw_key(&c, i, t->lines[i].name, svg_line_colours[i]);
	}
	return 1;
}
