/* correlation.tsv, coefficients.tsv and predictions.tsv */
#include <math.h>

#include "fs/views/cells.h"
#include "fs/views/metrics/model/model.h"

void put_real_cell(struct buf *out, double value)
{
	if (isfinite(value))
		buf_printf(out, "%.10g\t", value + 0.0);
	else
		buf_adds(out, "NA\t");
}

/* Multiplies or divides what `out` has from `start` on by a power of a column. */
static void put_power(struct buf *out, size_t start, const char *name, int sixths)
{
	int above = abs(sixths);
	int below = SIXTHS;

	if (!sixths)
		return;
	if (sixths < 0)
		buf_adds(out, out->len > start ? "/" : "1/");
	else if (out->len > start)
		buf_addc(out, '*');
	buf_adds(out, name);
	for (int prime = 2; prime <= 3; prime++) {
		if (above % prime == 0) {
			above /= prime;
			below /= prime;
		}
	}
	if (below > 1)
		buf_printf(out, "^(%d/%d)", above, below);
	else if (above > 1)
		buf_printf(out, "^%d", above);
}

void put_term_name(struct buf *out, const struct model_plan *plan, const struct model_term *term)
{
	const struct plan_column *columns = plan->columns.at;
	const struct term_factor *end = term->factors + term->factor_count;
	size_t start = out->len;

	if (term->counter != NO_COLUMN)
		buf_printf(out, "%s%s", term->root ? "sqrt(" : "", columns[term->counter].name);
	if (term->divisor != NO_COLUMN)
		buf_printf(out, "/%s", columns[term->divisor].name);
	if (term->root)
		buf_addc(out, ')');
	if (term->power)
		put_power(out, start, columns[term->frequency].name, term->power * SIXTHS);
	for (const struct term_factor *f = term->factors; f < end; f++) {
		AUTO_FREE char *logarithm = xprintf("log2(%s)", columns[f->column].name);

		put_power(out, start, columns[f->column].name, MAX(f->sixths, 0));
		put_power(out, start, logarithm, f->logs * SIXTHS);
	}
	for (const struct term_factor *f = term->factors; f < end; f++)
		put_power(out, start, columns[f->column].name, MIN(f->sixths, 0));
	if (out->len == start)
		buf_adds(out, "intercept");
}

static int correlation_render(const struct node *node, struct rendering *rendering,
			      struct error *err)
{
	AUTO_DROP struct model *model = NULL;
	struct buf *out = rendering_text(rendering);

	TRY(node_model(node, &model, err));
	buf_adds(out, "metric\tspearman\n");
	vec_each(c, &model->predictor.correlations) {
		put_text_cell(out, slice_of(node_plan(node)->columns.at[c->column].name));
		put_real_cell(out, c->spearman);
		end_row(out);
	}
	return 0;
}

static int coefficients_render(const struct node *node, struct rendering *rendering,
			       struct error *err)
{
	AUTO_DROP struct model *model = NULL;
	struct buf *out = rendering_text(rendering);

	TRY(node_model(node, &model, err));
	buf_adds(out, "term\tcoefficient\tshare\n");
	vec_each(term, &model->predictor.fit.terms) {
		AUTO_BUF name = { 0 };

		put_term_name(&name, node_plan(node), term);
		put_text_cell(out, buf_slice(&name));
		put_real_cell(out, term->coefficient);
		put_real_cell(out, term->share);
		end_row(out);
	}
	return 0;
}

struct predicting {
	struct rendering *rendering;
	const struct shown_model *shown;
	size_t target;
};

static int put_prediction(uint64_t row, const double *values, void *context, struct error *err)
{
	const struct predicting *p = context;
	struct buf *out = rendering_text(p->rendering);
	struct prediction predicted = shown_prediction(p->shown, row, values);

	buf_add_decimal(out, row);
	buf_printf(out, "\t%.15g\t", values[p->target]);
	put_real_cell(out, predicted.value);
	buf_adds(out, p->shown->holdout || is_held_out(row) ? "1\t" : "0\t");
	put_real_cell(out, predicted.value - predicted.of_terms);
	end_row(out);
	return rendering_drain(p->rendering, err);
}

static int predictions_render(const struct node *node, struct rendering *rendering,
			      struct error *err)
{
	AUTO_SHOWN shown = { 0 };

	TRY(node_shown_model(node, &shown, err));
	buf_adds(rendering_text(rendering), "row\tactual\tpredicted\theld_out\tcorrection\n");
	if (shown.model->predictor.outcome != MODEL_FITTED)
		return 0;
	return observations_each(&shown.model->observations, put_prediction,
				 &(struct predicting){ rendering, &shown, node_plan(node)->target },
				 err);
}

const struct node_type model_correlation_file = { NODE_FILE, .render = correlation_render };
const struct node_type model_coefficients_file = { NODE_FILE, .render = coefficients_render };
const struct node_type model_predictions_file = { NODE_FILE, .render = predictions_render };
