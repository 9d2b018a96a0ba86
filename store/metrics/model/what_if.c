/* Predicts the target with one input cut by a fraction. */
#include <math.h>

#include "base/cancel.h"
#include "metrics/model/model.h"
#include "metrics/model/numeric.h"

/* With each column multiplied by its factor. */
static double mean_prediction(const struct model *m, const double *factors)
{
	AUTO_FREE double *row = xcalloc(m->observations.columns, sizeof(double));
	double sum = 0;

	for (size_t i = 0; i < m->rows; i++) {
		for (size_t c = 0; c < m->observations.columns; c++)
			if (m->columns[c])
				row[c] = m->columns[c][i] * factors[c];
		sum += fit_predict(&m->fit, row);
	}
	return sum / (double)m->rows;
}

int model_what_if(const struct model *model, const struct model_plan *plan, size_t column,
		  double cut, struct what_if *out, struct error *err)
{
	AUTO_FREE double *factors = xcalloc(plan->columns.len, sizeof(double));

	*out = (struct what_if){ NAN, NAN, NAN };
	if (model->outcome != MODEL_FITTED || !model->columns[column])
		return 0;
	for (size_t i = 0; i < plan->columns.len; i++)
		factors[i] = 1;
	out->before = mean_prediction(model, factors);
	factors[column] = 1 - cut;
	out->alone = mean_prediction(model, factors);
	vec_each(other, &model->correlations) {
		if (other->column == column || plan->columns.at[other->column].role != ROLE_COUNTER)
			continue;
		double rho = spearman(model->columns[column], model->columns[other->column],
				      model->rows);

		factors[other->column] = isnan(rho) ? 1 : 1 - cut * rho;
		TRY(cancel_check(err));
	}
	out->after = mean_prediction(model, factors);
	return 0;
}
