#include "metrics/model/term.h"

#include <math.h>
#include <stdlib.h>

/* A row that is stored in either way. */
struct term_row {
	const double *values;
	const double *const *columns;
	size_t index;
};

static inline double cell(struct term_row row, size_t column)
{
	if (column == NO_COLUMN)
		return 1;
	return row.values ? row.values[column] : row.columns[column][row.index];
}

double factor_value(struct term_factor factor, double setting)
{
	double value = setting > 0 ? pow(setting, (double)factor.sixths / SIXTHS) : NAN;

	for (int i = 0; i < factor.logs; i++)
		value *= log2(setting);
	return value;
}

static inline double term_value(const struct model_term *term, struct term_row row,
				enum term_reach reach)
{
	double divisor = cell(row, term->divisor);
	double value = divisor > 0 ? cell(row, term->counter) / divisor : NAN;

	if (reach == WITHIN_LIMITS && term->limit > 0 && value > term->limit)
		value = term->limit * (1 + log(value / term->limit));
	if (term->root)
		value = copysign(sqrt(fabs(value)), value);
	for (int i = 0; i < abs(term->power); i++)
		value = term->power > 0 ? value * cell(row, term->frequency)
					: value / cell(row, term->frequency);
	for (size_t i = 0; i < term->factor_count; i++)
		value *= factor_value(term->factors[i], cell(row, term->factors[i].column));
	return value;
}

double term_in_row(const struct model_term *term, const double *row, enum term_reach reach)
{
	return term_value(term, (struct term_row){ row }, reach);
}

double term_in_columns(const struct model_term *term, const double *const *columns, size_t row)
{
	return term_value(term, (struct term_row){ NULL, columns, row }, AS_WRITTEN);
}
