/* by-name/METRIC/plot.svg, and its comparison of runs. */
#include "fs/views/metrics/plot.h"

#include <math.h>

#include "fs/views/screen.h"
#include "metrics/comparison.h"

enum { TITLE_COLUMNS = 70, NAME_COLUMNS = 34 };
enum { BAR_PITCH = 24, BAR_HEIGHT = 16, LEFT = 290, RIGHT = 870, FOOT = 56 };

void plot_open(const struct plot *plot, int height, const char *subtitle)
{
	struct buf *out = rendering_text(plot->rendering);
	AUTO_BUF text = { 0 };

	screen_fit(&text, node_metric_name(plot->node), TITLE_COLUMNS);
	if (plot->unit.len) {
		buf_adds(&text, " (");
		screen_fit(&text, plot->unit, NAME_COLUMNS);
		buf_addc(&text, ')');
	}
	svg_open(out, PLOT_WIDTH, height, buf_string(&text));
	svg_text(out, (struct svg_point){ PLOT_MARGIN, 34 }, &svg_title, buf_string(&text));
	buf_set(&text, slice_of(subtitle));
	if (plot->left_out)
		buf_printf(&text, "; not drawn: %s in other units",
			   human_count(plot->left_out).text);
	svg_text(out, (struct svg_point){ PLOT_MARGIN, 56 }, &svg_faint_left, buf_string(&text));
}

struct bar {
	char *name;
	double value;
};

struct bars {
	const struct plot *plot;
	bool averages, has_repeats;
	VEC(struct bar) top; /* the greatest first */
	uint64_t others;
	double others_least, others_most;
};

static void bars_release(struct bars *b)
{
	vec_each(bar, &b->top)
		free(bar->name);
	vec_release(&b->top);
}

static int note_kind(const struct named_run *run, void *context, UNUSED struct error *err)
{
	vec_each(named, &run->metrics)
		((struct bars *)context)->averages |=
			!named->quantity.additive && !(named->metric.flags & METRIC_CUMULATIVE);
	return 0;
}

/* The greatest and the least stay. */
static void drop_middle(struct bars *b)
{
	struct bar bar = b->top.at[PLOT_BARS / 2];

	memmove(b->top.at + PLOT_BARS / 2, b->top.at + PLOT_BARS / 2 + 1,
		(--b->top.len - PLOT_BARS / 2) * sizeof(bar));
	b->others_least = b->others ? fmin(b->others_least, bar.value) : bar.value;
	b->others_most = b->others ? fmax(b->others_most, bar.value) : bar.value;
	b->others++;
	free(bar.name);
}

static int average_bar(struct bars *b, const struct named_run *named, double *sum,
		       struct error *err)
{
	const struct node *node = b->plot->node;
	AUTO_RUN run = { 0 };

	TRY(run_named(node->snapshot, named->name, &run, err));
	run_choose(&run, named->choice);

	int is_averaged = average_over_repeats(
		node->snapshot, &run, (struct metric){ node_metric_name(node), b->plot->unit }, sum,
		err);

	b->has_repeats |= is_averaged > 0;
	return is_averaged;
}

static int add_bar(const struct named_run *run, void *context, struct error *err)
{
	struct bars *b = context;
	AUTO_UNIT_STATS t = { 0 };

	TRY(unit_stats_add(&t, b->plot->node->snapshot, run, err));

	uint32_t unit = intern_find(&t.units, b->plot->unit);

	if (unit == INTERN_NONE || !t.stats.at[unit].count)
		return 0;

	const struct stats *stats = &t.stats.at[unit];
	double value = plot_real(stats->sum) / (b->averages ? (double)stats->count : 1);

	if (!b->averages && stats->count > 1)
		TRY(average_bar(b, run, &value, err));

	struct bar bar = { slice_dup(run->name), fmax(fmin(value, 1e200), -1e200) };
	size_t at = b->top.len;

	vec_push(&b->top, bar);
	for (; at && b->top.at[at - 1].value < bar.value; at--)
		b->top.at[at] = b->top.at[at - 1];
	b->top.at[at] = bar;
	if (b->top.len > PLOT_BARS)
		drop_middle(b);
	return 0;
}

static double x_of(const struct plot_scale *scale, double value)
{
	return LEFT + round((RIGHT - LEFT) * plot_scale_share(scale, value));
}

static void draw_bar(struct buf *out, const struct plot_scale *scale, const struct bar *bar,
		     double y)
{
	double from = x_of(scale, fmin(bar->value, 0));
	double to = x_of(scale, fmax(bar->value, 0));
	AUTO_BUF name = { 0 };

	screen_fit_end(&name, slice_of(bar->name), NAME_COLUMNS);
	svg_text(out, (struct svg_point){ LEFT - 8, y + 12 }, &svg_right, buf_string(&name));
	svg_rect(out, (struct svg_point){ from, y },
		 (struct svg_point){ fmax(to - from, 1), BAR_HEIGHT }, "#0072b2", bar->name);
	svg_text(out, (struct svg_point){ to + 6, y + 12 }, &svg_faint_left,
		 human_amount(bar->value).text);
}

static void draw_bars(struct buf *out, const struct bars *b, double bottom)
{
	struct plot_scale scale = plot_scale_of(vec_last(&b->top)->value, b->top.at[0].value);

	for (size_t i = 0; i <= plot_scale_steps(&scale); i++) {
		double value = plot_scale_tick(&scale, i);
		double x = x_of(&scale, value) + 0.5;

		svg_line(out, (struct svg_point){ x, PLOT_TOP - 4 },
			 (struct svg_point){ x, bottom }, SVG_GRID);
		svg_text(out, (struct svg_point){ x, bottom + 16 }, &svg_faint_centred,
			 human_amount(value).text);
	}
	for (size_t i = 0; i < b->top.len; i++)
		draw_bar(out, &scale, &b->top.at[i], PLOT_TOP + BAR_PITCH * (double)i);
	if (b->others) {
		AUTO_FREE char *text = xprintf("and %s more run%s in between, from %s to %s",
					       human_count(b->others).text, plural(b->others),
					       human_amount(b->others_least).text,
					       human_amount(b->others_most).text);

		svg_text(out, (struct svg_point){ LEFT, bottom + 40 }, &svg_faint_left, text);
	}
}

static int plot_runs(const struct plot *plot, struct error *err)
{
	AUTO(bars_release) struct bars b = { plot };

	TRY(node_named_runs(plot->node, note_kind, &b, err));
	TRY(node_named_runs(plot->node, add_bar, &b, err));

	int bottom = PLOT_TOP + BAR_PITCH * (int)b.top.len;
	const char *subtitle = b.averages      ? "The average in each run"
			       : b.has_repeats ? "The sum in each run, averaged over its repeats"
					       : "The sum in each run";

	plot_open(plot, bottom + FOOT, b.top.len ? subtitle : "No run has a number for it");
	if (b.top.len)
		draw_bars(rendering_text(plot->rendering), &b, bottom);
	return 0;
}

/* Where units disagree, the one with the most numbers is drawn. */
static int plot_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_UNIT_STATS all = { 0 };
	struct plot plot = { node, rendering };

	TRY(node_named_stats(node, &all, err));
	plot.unit = commonest_unit(&all, &plot.left_out);

	int drawn = plot_over_time(&plot, err);

	TRY(drawn ? drawn : plot_runs(&plot, err));
	svg_close(rendering_text(rendering));
	return 0;
}

const struct node_type metric_plot_file = { NODE_FILE, .render = plot_render };
