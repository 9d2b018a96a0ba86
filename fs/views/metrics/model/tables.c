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

void put_term_name(struct buf *out, const struct model_plan *plan, const struct fit *fit,
		   const struct model_term *term)
{
	if (term->counter != NO_COLUMN)
		buf_adds(out, plan->columns.at[term->counter].name);
	else if (term->power <= 0)
		buf_adds(out, term->power ? "1" : "intercept");
	if (term->divisor != NO_COLUMN)
		buf_printf(out, "/%s", plan->columns.at[term->divisor].name);
	if (term->power < 0 || (term->power && term->counter != NO_COLUMN))
		buf_addc(out, term->power < 0 ? '/' : '*');
	if (term->power)
		buf_adds(out, plan->columns.at[fit->frequency].name);
	if (abs(term->power) > 1)
		buf_printf(out, "^%d", abs(term->power));
}

static int correlation_render(const struct node *node, struct rendering *rendering,
			      struct error *err)
{
	AUTO_DROP struct model *model = NULL;
	struct buf *out = rendering_text(rendering);

	TRY(node_model(node, &model, err));
	buf_adds(out, "metric\tspearman\n");
	vec_each(c, &model->correlations) {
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
	vec_each(term, &model->fit.terms) {
		AUTO_BUF name = { 0 };

		put_term_name(&name, node_plan(node), &model->fit, term);
		put_text_cell(out, buf_slice(&name));
		put_real_cell(out, term->coefficient);
		put_real_cell(out, term->share);
		end_row(out);
	}
	return 0;
}

struct predicting {
	struct rendering *rendering;
	const struct fit *fit;
	size_t target;
};

static int put_prediction(uint64_t row, const double *values, void *context, struct error *err)
{
	const struct predicting *p = context;
	struct buf *out = rendering_text(p->rendering);

	buf_add_decimal(out, row);
	buf_printf(out, "\t%.15g\t", values[p->target]);
	put_real_cell(out, fit_predict(p->fit, values));
	buf_adds(out, is_held_out(row) ? "1\n" : "0\n");
	return rendering_drain(p->rendering, err);
}

static int predictions_render(const struct node *node, struct rendering *rendering,
			      struct error *err)
{
	AUTO_DROP struct model *model = NULL;

	TRY(node_model(node, &model, err));
	buf_adds(rendering_text(rendering), "row\tactual\tpredicted\theld_out\n");
	if (model->outcome != MODEL_FITTED)
		return 0;
	return observations_each(
		&model->observations, put_prediction,
		&(struct predicting){ rendering, &model->fit, node_plan(node)->target }, err);
}

const struct node_type model_correlation_file = { NODE_FILE, .render = correlation_render };
const struct node_type model_coefficients_file = { NODE_FILE, .render = coefficients_render };
const struct node_type model_predictions_file = { NODE_FILE, .render = predictions_render };
