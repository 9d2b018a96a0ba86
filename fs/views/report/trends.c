/* The report's charts over time. Each stacks up to three series of the activity. */
#include <math.h>

#include "fs/views/report/report.h"
#include "fs/views/svg.h"

enum { WIDTH = 960, HEIGHT = 200, LEFT = 64, RIGHT = 930, TOP = 10, BOTTOM = 150 };
enum { MOST_LAYERS = 3, GRID_STEPS = 4, MOST_TICKS = 10 };

static const struct trend_chart {
	const char *title;
	bool is_mean;
	struct trend_layer {
		const char *name, *colour;
		enum activity_series series;
	} layers[MOST_LAYERS]; /* from the axis up */
} charts[] = {
	{ "CPUs allocated",
	  true,
	  { { "to runs that failed", COLOUR_BAD, FAILING_CPUS },
	    { "to other runs", COLOUR_MAIN, ACTIVE_CPUS } } },
	{ "GPUs allocated",
	  true,
	  { { "to runs that failed", COLOUR_BAD, FAILING_GPUS },
	    { "to other runs", COLOUR_MAIN, ACTIVE_GPUS } } },
	{ "Jobs waiting",
	  true,
	  { { "submitted and not yet started", COLOUR_LIGHT, WAITING_JOBS } } },
	{ "Jobs that ended",
	  false,
	  { { "failed", COLOUR_BAD, ENDED_FAILED },
	    { "completed", COLOUR_MAIN, ENDED_WELL },
	    { "cancelled or other", COLOUR_OTHER, ENDED_OTHERWISE } } },
};

#define layer_each(layer, chart) \
	for (const struct trend_layer *layer = (chart)->layers; \
	     (layer) < (chart)->layers + MOST_LAYERS && (layer)->name; (layer)++)

static double peak_of(const struct trend_chart *chart, const struct job_activity *activity)
{
	double peak = 0;

	for (size_t step = 0; step + 1 < activity->edges.len; step++) {
		double sum = 0;

		layer_each(layer, chart)
			sum += activity->series[layer->series][step];
		peak = fmax(peak, sum);
	}
	return peak;
}

static double x_of(const struct time_axis *edges, int64_t second)
{
	return LEFT + round((RIGHT - LEFT) * (double)(second - edges->at[0]) /
			    (double)(*vec_last(edges) - edges->at[0]));
}

/* Returns the value at the top. */
static double draw_axes(struct buf *out, const struct time_axis *edges, double peak)
{
	double step = svg_round_step(fmax(peak / GRID_STEPS, 1));
	int lines = (int)ceil(peak / step - 1e-9);
	AUTO_TIME_AXIS ticks = time_axis_ticks(edges, MOST_TICKS);

	lines = MAX(lines, 1);
	for (int line = 0; line <= lines; line++) {
		double y = BOTTOM + 0.5 - round((double)(BOTTOM - TOP) * line / lines);

		svg_line(out, (struct svg_point){ LEFT, y }, (struct svg_point){ RIGHT, y },
			 line ? SVG_GRID : SVG_FAINT_INK);
		svg_text(out, (struct svg_point){ LEFT - 8, y + 4 }, &svg_faint_right,
			 human_amount(line * step).text);
	}
	vec_each(second, &ticks)
		svg_text(out, (struct svg_point){ x_of(edges, *second), BOTTOM + 18 },
			 &svg_faint_centred, time_axis_label(&ticks, *second).text);
	return lines * step;
}

static void draw_step(struct buf *out, const struct trend_chart *chart,
		      const struct job_activity *activity, size_t step, double top)
{
	double left = x_of(&activity->edges, activity->edges.at[step]);
	double width = x_of(&activity->edges, activity->edges.at[step + 1]) - left - 1;
	double y = BOTTOM;

	layer_each(layer, chart) {
		double value = activity->series[layer->series][step];
		double height = round(10 * (BOTTOM - TOP) * value / top) / 10;
		AUTO_FREE char *tip =
			xprintf("%.19s: %s %s", moment_label(activity->edges.at[step]).text,
				human_amount(value).text, layer->name);

		y -= height;
		if (height > 0)
			svg_rect(out, (struct svg_point){ left, y },
				 (struct svg_point){ width, height }, layer->colour, tip);
	}
}

static void add_chart(struct buf *out, const struct trend_chart *chart,
		      const struct job_activity *activity, double peak)
{
	struct svg_point legend = { LEFT, HEIGHT - 18 };

	buf_printf(out, "<h3>%s <span class=\"note\">%s %s</span></h3>\n", chart->title,
		   chart->is_mean ? "average per" : "per", activity->edges.step->name);
	svg_open_element(out, WIDTH, HEIGHT, chart->title);

	double top = draw_axes(out, &activity->edges, peak);

	for (size_t step = 0; step + 1 < activity->edges.len; step++)
		draw_step(out, chart, activity, step, top);
	layer_each(layer, chart)
		svg_legend_item(out, &legend, layer->colour, layer->name);
	svg_close(out);
}

void report_add_trends(struct buf *out, const struct job_report *report)
{
	size_t start = out->len;

	for (const struct trend_chart *chart = charts; chart < charts + COUNT_OF(charts); chart++) {
		double peak = peak_of(chart, &report->activity);

		if (peak <= 0)
			continue;
		buf_adds(out, out->len == start ? "<h2>Over time</h2>\n" : "");
		add_chart(out, chart, &report->activity, peak);
	}
}
