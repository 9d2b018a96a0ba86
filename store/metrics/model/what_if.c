/* Predicts the target with one input cut by a fraction. */
#include <math.h>

#include "base/cancel.h"
#include "metrics/model/model.h"
#include "metrics/model/numeric.h"

/* With each column multiplied by its factor. */
static double mean_prediction(const struct predictor *p, const double *factors)
{
	AUTO_FREE double *row = xcalloc(p->rows.column_count, sizeof(double));
	double sum = 0;

	for (size_t i = 0; i < p->rows.count; i++) {
		for (size_t c = 0; c < p->rows.column_count; c++)
			if (p->rows.columns[c])
				row[c] = p->rows.columns[c][i] * factors[c];
		sum += fit_predict(&p->fit, row, AS_WRITTEN);
	}
	return sum / (double)p->rows.count;
}

int model_what_if(const struct model *model, const struct model_plan *plan, size_t column,
		  double cut, struct what_if *out, struct error *err)
{
	AUTO_FREE double *factors = xcalloc(plan->columns.len, sizeof(double));
	const struct predictor *p = &model->predictor;

	*out = (struct what_if){ NAN, NAN, NAN };
	if (p->outcome != MODEL_FITTED || !p->rows.columns[column])
		return 0;
	for (size_t i = 0; i < plan->columns.len; i++)
		factors[i] = 1;
	out->before = mean_prediction(p, factors);
	factors[column] = 1 - cut;
	out->alone = mean_prediction(p, factors);

	AUTO_FREE double *ranks = ranks_of(p->rows.columns[column], p->rows.count);

	vec_each(other, &p->correlations) {
		if (other->column == column || plan->columns.at[other->column].role != ROLE_COUNTER)
			continue;
		double rho = spearman(ranks, p->rows.columns[other->column], p->rows.count);

		factors[other->column] = isnan(rho) ? 1 : 1 - cut * rho;
		TRY(cancel_check(err));
	}
	out->after = mean_prediction(p, factors);
	return 0;
}
