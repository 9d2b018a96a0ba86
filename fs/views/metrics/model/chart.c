/* model/TARGET/fit.svg: predicted against actual. */
#include <math.h>

#include "fs/views/metrics/model/model.h"
#include "fs/views/screen.h"
#include "fs/views/svg.h"

enum { WIDTH = 600, HEIGHT = 620, LEFT = 90, TOP = 90, SIDE = 470, TICKS = 6, TITLE_WIDTH = 50 };
enum { MOST_POINTS = 1500 /* of each kind */, FEW_POINTS = 200 };

static const char *const colours[] = { "#9db4c8", "#d9541e" };

struct model_chart {
	const struct shown_model *shown;
	size_t target;
	VEC(struct svg_point) points[2]; /* training, held out */
	uint64_t seen[2];
	double low, high, step;
};

static void chart_release(struct model_chart *c)
{
	vec_release(&c->points[0]);
	vec_release(&c->points[1]);
}

static int add_point(uint64_t row, const double *values, void *context, UNUSED struct error *err)
{
	struct model_chart *c = context;
	const struct observations *o = &c->shown->model->observations;
	bool kind = c->shown->holdout || is_held_out(row);
	uint64_t total = (kind ? o->held_out : 0) + (kind && !c->shown->holdout ? 0 : o->training);

	if (++c->seen[kind] * MOST_POINTS / total <= c->points[kind].len)
		return 0;

	struct svg_point p = { values[c->target], shown_prediction(c->shown, row, values).value };

	if (isnan(p.y))
		return 0;
	vec_push(&c->points[kind], p);
	c->low = fmin(c->low, fmin(p.x, p.y));
	c->high = fmax(c->high, fmax(p.x, p.y));
	return 0;
}

static struct svg_point place(const struct model_chart *c, double actual, double predicted)
{
	double scale = SIDE / (c->high - c->low);

	return (struct svg_point){ LEFT + (actual - c->low) * scale,
				   TOP + SIDE - (predicted - c->low) * scale };
}

static void draw_axes(struct buf *out, struct model_chart *c)
{
	c->step = svg_round_step((c->high - c->low) / TICKS);
	c->low = floor(c->low / c->step) * c->step;
	c->high = ceil(c->high / c->step) * c->step;
	for (int i = 0; i <= TICKS + 2 && c->low + (i - 0.5) * c->step < c->high; i++) {
		double value = c->low + i * c->step;
		struct svg_point at = place(c, value, value);
		AUTO_FREE char *label = xprintf("%g", value);

		svg_line(out, (struct svg_point){ at.x, TOP },
			 (struct svg_point){ at.x, TOP + SIDE }, SVG_GRID);
		svg_line(out, (struct svg_point){ LEFT, at.y },
			 (struct svg_point){ LEFT + SIDE, at.y }, SVG_GRID);
		svg_text(out, (struct svg_point){ at.x, TOP + SIDE + 18 }, &svg_faint_centred,
			 label);
		svg_text(out, (struct svg_point){ LEFT - 8, at.y + 4 }, &svg_faint_right, label);
	}
	svg_text(out, (struct svg_point){ LEFT + SIDE / 2.0, TOP + SIDE + 42 }, &svg_faint_centred,
		 "actual");
	svg_text(out, (struct svg_point){ LEFT - 8, TOP - 14 }, &svg_faint_right, "predicted");
}

static void draw_dot(struct buf *out, struct svg_point at, double radius, const char *colour)
{
	buf_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\" fill=\"%s\" opacity=\"0.7\"/>\n",
		   at.x, at.y, radius, colour);
}

static void draw_points(struct buf *out, const struct model_chart *c)
{
	for (int kind = c->shown->holdout ? 1 : 0; kind < 2; kind++) {
		struct svg_point key = { LEFT + SIDE - 160 + 90 * kind, TOP - 18 };

		vec_each(p, &c->points[kind])
			draw_dot(out, place(c, p->x, p->y),
				 c->points[0].len + c->points[1].len > FEW_POINTS ? 1.8 : 3.5,
				 colours[kind]);
		draw_dot(out, key, 4, colours[kind]);
		svg_text(out, (struct svg_point){ key.x + 10, key.y + 4 }, &svg_faint_left,
			 kind ? "held out" : "training");
	}
	svg_line(out, place(c, c->low, c->low), place(c, c->high, c->high), SVG_FAINT_INK);
}

static void draw_titles(struct buf *out, const struct shown_model *shown,
			const struct model_plan *plan)
{
	const struct plan_column *target = &plan->columns.at[plan->target];
	const struct model *m = shown->model;
	const struct model_score *score = shown->holdout ? &shown->holdout->score : &m->score;
	bool is_fitted = m->predictor.outcome == MODEL_FITTED;
	AUTO_BUF title = { 0 };
	AUTO_BUF verdict = { 0 };

	screen_fit(&title, slice_of(target->name), shown->holdout ? TITLE_WIDTH / 2 : TITLE_WIDTH);
	if (*target->unit)
		buf_printf(&title, " (%s)", target->unit);
	if (shown->holdout) {
		buf_adds(&title, ", by fits without each ");
		screen_fit(&title, slice_of(plan->columns.at[shown->holdout->column].name),
			   TITLE_WIDTH / 2);
	}
	if (!is_fitted)
		buf_adds(&verdict, "No model: summary says why.");
	else if (score->rows)
		buf_printf(&verdict, "Held-out error %.2f%%; frequency alone %.2f%%. ",
			   100 * score->errors.value, 100 * score->errors.baseline);
	if (is_fitted && m->observations.training > MOST_POINTS)
		buf_adds(&verdict, "The points are an even sample.");
	svg_open(out, WIDTH, HEIGHT, buf_string(&title));
	svg_text(out, (struct svg_point){ 20, 28 }, &svg_small_title, buf_string(&title));
	svg_text(out, (struct svg_point){ 20, 48 }, &svg_faint_left, buf_string(&verdict));
}

static int chart_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct model_plan *plan = node_plan(node);
	AUTO_SHOWN shown = { 0 };

	TRY(node_shown_model(node, &shown, err));

	AUTO(chart_release)
	struct model_chart c = { &shown, plan->target, .low = INFINITY, .high = -INFINITY };

	if (shown.model->predictor.outcome == MODEL_FITTED)
		TRY(observations_each(&shown.model->observations, add_point, &c, err));
	draw_titles(rendering_text(rendering), &shown, plan);
	if (c.high > c.low && isnormal(c.high - c.low)) {
		draw_axes(rendering_text(rendering), &c);
		draw_points(rendering_text(rendering), &c);
	}
	svg_close(rendering_text(rendering));
	return 0;
}

const struct node_type model_chart_file = { NODE_FILE, .render = chart_render };
