#include "metrics/model/term.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/vectorised.h"

#ifdef HAVE_AVX2_PATH
#include <immintrin.h>
#endif

double factor_value(struct term_factor factor, double setting)
{
	double value = setting > 0 ? pow(setting, (double)factor.sixths / SIXTHS) : NAN;

	for (int i = 0; i < factor.logs; i++)
		value *= log2(setting);
	return value;
}

static double cell(const double *row, size_t column)
{
	return column == NO_COLUMN ? 1 : row[column];
}

double term_in_row(const struct model_term *term, const double *row, enum term_reach reach)
{
	double divisor = cell(row, term->divisor);
	double value = divisor > 0 ? cell(row, term->counter) / divisor : NAN;

	if (reach == WITHIN_LIMITS && term->limit > 0 && value > term->limit)
		value = term->limit * (1 + log(value / term->limit));
	if (term->root)
		value = signed_root(value);
	for (int i = 0; i < abs(term->power); i++)
		value = term->power > 0 ? value * cell(row, term->frequency)
					: value / cell(row, term->frequency);
	for (size_t i = 0; i < term->factor_count; i++)
		value *= factor_value(term->factors[i], cell(row, term->factors[i].column));
	return value;
}

static inline void scale_by(double *restrict out, const double *column, int power, size_t rows)
{
	for (; power > 0; power--)
		for (size_t row = 0; row < rows; row++)
			out[row] *= column[row];
	for (; power < 0; power++)
		for (size_t row = 0; row < rows; row++)
			out[row] /= column[row];
}

#ifdef HAVE_AVX2_PATH
/* The compiler would not do this by itself, as sqrt() may set errno. Gives how many it has done. */
AVX2 static size_t take_roots_avx2(double *values, size_t count)
{
	const __m256d sign = _mm256_set1_pd(-0.0);
	size_t i = 0;

	for (; i + 4 <= count; i += 4) {
		__m256d x = _mm256_loadu_pd(values + i);
		__m256d roots = _mm256_sqrt_pd(_mm256_andnot_pd(sign, x));

		_mm256_storeu_pd(values + i, _mm256_or_pd(roots, _mm256_and_pd(sign, x)));
	}
	return i;
}
#endif

static void take_roots(double *values, size_t count)
{
	size_t i = 0;

#ifdef HAVE_AVX2_PATH
	if (cpu_has_avx2())
		i = take_roots_avx2(values, count);
#endif
	for (; i < count; i++)
		values[i] = signed_root(values[i]);
}

VECTORISED void term_in_columns(const struct model_term *term, const double *const *columns,
				size_t rows, double *restrict out)
{
	if (term->counter == NO_COLUMN)
		for (size_t row = 0; row < rows; row++)
			out[row] = 1;
	else
		memcpy(out, columns[term->counter], rows * sizeof(double));
	if (term->divisor != NO_COLUMN)
		scale_by(out, columns[term->divisor], -1, rows);
	if (term->root)
		take_roots(out, rows);
	if (term->frequency != NO_COLUMN)
		scale_by(out, columns[term->frequency], term->power, rows);
	for (size_t i = 0; i < term->factor_count; i++)
		for (size_t row = 0; row < rows; row++)
			out[row] *= factor_value(term->factors[i],
						 columns[term->factors[i].column][row]);
}
