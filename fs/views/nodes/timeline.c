/* timeline.svg: how many nodes were out, and below that a row for each node, against time. */
#include <math.h>

#include "base/hostlist.h"
#include "fs/views/nodes/nodes.h"
#include "fs/views/nodes/overview.h"
#include "fs/views/screen.h"
#include "fs/views/svg.h"
#include "fs/views/time_axis.h"

enum { WIDTH = 960, LEFT = 132, RIGHT = 920, MARGIN = 24, HEADING = 64 };
enum { ROW = 20, COUNT_HEIGHT = 70, COUNT_GAP = 24, AXIS = 30, LEGEND = 30 };
enum { MOST_ROWS = 200, MOST_TICKS = 10, NAME_COLUMNS = 16, TITLE_COLUMNS = 80, FINE_STEPS = 400 };

#define DOWN_COLOUR "#d55e00"
#define DRAIN_COLOUR "#f0c842"
#define FAULT_COLOUR "#3d0a24"
#define FAILURE_COLOUR "#0072b2"

static const struct svg_font suspect_font = { 12, DOWN_COLOUR, "end", true };

struct timeline_picture {
	struct node_choice rows; /* first, so that AUTO_FREE frees it */
	struct buf *out;
	const struct node_survey *survey;
	bool has_count; /* the rows are too many to count by eye */
	double top, rows_top, bottom;
};

static int by_name(const void *a, const void *b)
{
	return hostlist_compare((*(const struct surveyed_node *const *)a)->name,
				(*(const struct surveyed_node *const *)b)->name);
}

static struct timeline_picture lay_out(struct buf *out, const struct node_survey *survey,
				       size_t most_rows, double top)
{
	struct timeline_picture p = { .out = out, .survey = survey, .top = top + LEGEND };

	vec_each(node, &survey->nodes)
		if (survey->period.first != TIME_NONE)
			vec_push(&p.rows, node);
	vec_sort(&p.rows, node_trouble_order);
	p.rows.len = MIN(p.rows.len, most_rows);
	vec_sort(&p.rows, by_name);
	p.has_count = p.rows.len && survey->nodes.len > ROW && survey->outages.len;
	p.rows_top = p.top + (p.has_count ? COUNT_HEIGHT + COUNT_GAP + AXIS : 0);
	p.bottom = p.rows_top + ROW * (double)p.rows.len;
	return p;
}

static double x_of(const struct timeline_picture *p, int64_t time)
{
	struct interval period = p->survey->period;
	double share = (double)(time - period.first) / (double)(period.last - period.first + 1);

	return LEFT + round((RIGHT - LEFT) * fmin(fmax(share, 0), 1));
}

static double x_of_slot(size_t slot)
{
	return LEFT + round((RIGHT - LEFT) * (double)slot / TIME_SLOTS);
}

static void draw_ticks(const struct timeline_picture *p)
{
	struct interval period = p->survey->period;
	AUTO_TIME_AXIS steps =
		time_axis_buckets(period.first / MICROS, period.last / MICROS, FINE_STEPS);
	AUTO_TIME_AXIS ticks = time_axis_ticks(&steps, MOST_TICKS);

	vec_each(second, &ticks) {
		double x = x_of(p, *second * MICROS) + 0.5;

		if (*second < period.first / MICROS || *second > (period.last + 1) / MICROS)
			continue;
		svg_line(p->out, (struct svg_point){ x, p->rows_top },
			 (struct svg_point){ x, p->bottom + 4 }, SVG_GRID);

		struct label label = time_axis_label(&ticks, *second);

		svg_text(p->out, (struct svg_point){ x, p->bottom + 18 }, &svg_faint_centred,
			 label.text);
		if (p->has_count)
			svg_text(p->out, (struct svg_point){ x, p->rows_top - 10 },
				 &svg_faint_centred, label.text);
	}
}

/* For each slot, how many nodes were drained and down in it on average. */
static double count_out(const struct node_survey *survey, double counts[TIME_SLOTS][2])
{
	double width = (double)(survey->period.last - survey->period.first + 1) / TIME_SLOTS;
	double peak = 0;

	vec_each(o, &survey->outages) {
		double from = fmax((double)(o->outage->start - survey->period.first) / width, 0);
		double to = fmin((double)(o->until - survey->period.first) / width, TIME_SLOTS);

		for (int slot = (int)fmin(from, TIME_SLOTS); slot < to; slot++)
			counts[slot][o->outage->was_down] += fmin(to, slot + 1) - fmax(from, slot);
	}
	for (size_t slot = 0; slot < TIME_SLOTS; slot++)
		peak = fmax(peak, counts[slot][0] + counts[slot][1]);
	return peak;
}

static void draw_count(const struct timeline_picture *p)
{
	double counts[TIME_SLOTS][2] = { 0 };
	double most = svg_round_step(fmax(count_out(p->survey, counts), 1));
	double base = p->top + COUNT_GAP + COUNT_HEIGHT;

	svg_text(p->out, (struct svg_point){ LEFT, p->top + COUNT_GAP - 8 }, &svg_faint_left,
		 "nodes out of service");
	for (int line = 0; line < 2; line++) {
		double y = base + 0.5 - line * COUNT_HEIGHT;

		svg_line(p->out, (struct svg_point){ LEFT, y }, (struct svg_point){ RIGHT, y },
			 line ? SVG_GRID : SVG_FAINT_INK);
		svg_text(p->out, (struct svg_point){ LEFT - 8, y + 4 }, &svg_faint_right,
			 human_count((uint64_t)(line * most)).text);
	}
	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		double y = base;

		for (int is_down = 1; is_down >= 0; is_down--) {
			double height =
				round(10 * COUNT_HEIGHT * counts[slot][is_down] / most) / 10;

			y -= height;
			if (height > 0)
				svg_rect(p->out, (struct svg_point){ x_of_slot(slot), y },
					 (struct svg_point){ x_of_slot(slot + 1) - x_of_slot(slot),
							     height },
					 is_down ? DOWN_COLOUR : DRAIN_COLOUR, NULL);
		}
	}
}

/* Outages that would cover no new pixel are left out, which bounds the file's size. */
static void draw_outages(const struct timeline_picture *p, const struct surveyed_node *node,
			 double y)
{
	double drawn = 0;

	for (size_t i = 0; i < node->outage_count; i++) {
		const struct surveyed_outage *o = &p->survey->outages.at[node->first_outage + i];
		double left = fmin(x_of(p, o->outage->start), RIGHT - 2);
		double right = fmax(x_of(p, o->until), left + 2);
		AUTO_BUF tip = { 0 };

		if (right <= drawn)
			continue;
		buf_printf(&tip, "%s from %s for %s", o->outage->was_down ? "down" : "drained",
			   moment_label(o->outage->start / MICROS).text,
			   human_duration((uint64_t)outage_seconds(o)).text);
		buf_adds(&tip, o->outage->reason.len ? ": " : "");
		screen_fit(&tip, o->outage->reason, TITLE_COLUMNS);
		svg_rect(p->out, (struct svg_point){ left, y + 3 },
			 (struct svg_point){ right - left, ROW - 6 },
			 o->outage->was_down ? DOWN_COLOUR : DRAIN_COLOUR, buf_string(&tip));
		drawn = right;
	}
}

static void draw_slots(struct buf *out, const struct slot_set *set, double y, const char *colour)
{
	for (size_t first = 0, end; first < TIME_SLOTS; first = end + 1) {
		for (end = first; end < TIME_SLOTS && slot_set_has(set, end);)
			end++;
		if (end > first)
			svg_rect(out, (struct svg_point){ x_of_slot(first), y },
				 (struct svg_point){ x_of_slot(end) - x_of_slot(first), 6 }, colour,
				 NULL);
	}
}

static void draw_row(const struct timeline_picture *p, const struct surveyed_node *node, double y)
{
	AUTO_BUF name = { 0 };

	screen_fit_end(&name, node->name, NAME_COLUMNS);
	svg_text(p->out, (struct svg_point){ LEFT - 8, y + 14 },
		 node->suspect.len ? &suspect_font : &svg_right, buf_string(&name));
	svg_line(p->out, (struct svg_point){ LEFT, y + ROW + 0.5 },
		 (struct svg_point){ RIGHT, y + ROW + 0.5 }, SVG_GRID);
	draw_outages(p, node, y);
	draw_slots(p->out, &node->fault_slots, y + 3, FAULT_COLOUR);
	draw_slots(p->out, &node->failure_slots, y + ROW - 9, FAILURE_COLOUR);
}

static void draw_legend(const struct timeline_picture *p)
{
	struct svg_point at = { LEFT, p->top - LEGEND + 6 };

	svg_legend_item(p->out, &at, DOWN_COLOUR, "down");
	svg_legend_item(p->out, &at, DRAIN_COLOUR, "drained");
	svg_legend_item(p->out, &at, FAULT_COLOUR, "fault");
	svg_legend_item(p->out, &at, FAILURE_COLOUR, "job failed");
	if (p->rows.len < p->survey->nodes.len) {
		AUTO_FREE char *note = xprintf("the %zu with most trouble, of %s nodes",
					       p->rows.len, human_count(p->survey->nodes.len).text);

		svg_text(p->out, (struct svg_point){ RIGHT, at.y + 10 }, &svg_faint_right, note);
	}
}

static void draw(const struct timeline_picture *p)
{
	if (!p->rows.len) {
		svg_text(p->out, (struct svg_point){ WIDTH / 2.0, p->top }, &svg_faint_centred,
			 "Nothing is known of these nodes in this period.");
		return;
	}
	if (p->has_count)
		draw_count(p);
	draw_ticks(p);
	for (size_t i = 0; i < p->rows.len; i++)
		draw_row(p, p->rows.at[i], p->rows_top + ROW * (double)i);
	draw_legend(p);
}

void nodes_timeline_draw(struct buf *out, const struct node_survey *survey, size_t most_rows)
{
	AUTO_FREE struct timeline_picture p = lay_out(out, survey, most_rows, 0);

	svg_open_element(out, WIDTH, (int)p.bottom + AXIS, "Nodes against time");
	draw(&p);
	svg_close(out);
}

static int timeline_render(const struct node *file, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct node_survey *survey = NULL;
	AUTO_BUF title = { 0 };
	struct buf *out = rendering_text(rendering);

	TRY(directory_survey(file->parent, &survey, err));

	AUTO_FREE struct timeline_picture p = lay_out(out, survey, MOST_ROWS, HEADING + 8);

	screen_fit(&title, slice_of(file->parent->path), TITLE_COLUMNS);
	svg_open(out, WIDTH, (int)p.bottom + AXIS, buf_string(&title));
	svg_text(out, (struct svg_point){ MARGIN, 34 }, &svg_title, buf_string(&title));
	if (p.rows.len) {
		AUTO_FREE char *period =
			period_label(survey->period.first / MICROS, survey->period.last / MICROS);

		svg_text(out, (struct svg_point){ MARGIN, 56 }, &svg_faint_left, period);
	}
	draw(&p);
	svg_close(out);
	return 0;
}

const struct node_type nodes_timeline_type = { NODE_FILE, .render = timeline_render };
