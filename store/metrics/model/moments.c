/* Sums of products over many rows, in which a model's fitting spends most of its time. */
#include "base/alloc.h"
#include "base/vectorised.h"
#include "metrics/model/numeric.h"

/* Each sum is kept in four parts, for every fourth row, so that one instruction takes four rows. */
enum { LANES = 4, TILE = 3 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double))));

#define LANES_AT(column, row) (*(const lanes *)((column) + (row)))

/* Completes a sum whose parts have the rows up to `row`. */
static inline double finish_sum(const lanes *parts, const double *a, const double *b, size_t row,
				size_t rows)
{
	double sum = ((*parts)[0] + (*parts)[1]) + ((*parts)[2] + (*parts)[3]);

	for (; row < rows; row++)
		sum += a[row] * b[row];
	return sum;
}

VECTORISED double sum_of(const double *column, size_t rows)
{
	lanes parts = { 0 };
	size_t row = 0;

	for (; row + LANES <= rows; row += LANES)
		parts += LANES_AT(column, row);
	for (; row < rows; row++)
		parts[0] += column[row];
	return finish_sum(&parts, NULL, NULL, rows, rows);
}

VECTORISED double dot(const double *a, const double *b, size_t rows)
{
	lanes parts = { 0 };
	size_t row = 0;

	for (; row + LANES <= rows; row += LANES)
		parts += LANES_AT(a, row) * LANES_AT(b, row);
	return finish_sum(&parts, a, b, row, rows);
}

/* The same for each of three columns with each of three others, which reads each only once. */
VECTORISED static void dot_tile(const double *const *a, const double *const *b, size_t rows,
				double out[TILE][TILE])
{
	lanes parts[TILE][TILE] = { 0 };
	size_t row = 0;

	for (; row + LANES <= rows; row += LANES) {
#pragma GCC unroll 3
		for (size_t i = 0; i < TILE; i++)
#pragma GCC unroll 3
			for (size_t j = 0; j < TILE; j++)
				parts[i][j] += LANES_AT(a[i], row) * LANES_AT(b[j], row);
	}
#pragma GCC unroll 3
	for (size_t i = 0; i < TILE; i++)
#pragma GCC unroll 3
		for (size_t j = 0; j < TILE; j++)
			out[i][j] = finish_sum(&parts[i][j], a[i], b[j], row, rows);
}

void moments_init(struct moments *m, size_t terms)
{
	size_t width = terms + 1;

	*m = (struct moments){ terms, xcalloc(width * width, sizeof(double)) };
	m->xy = m->xx + terms * terms;
}

void moments_release(struct moments *m)
{
	free(m->xx);
}

/* The target counts as one more term, whose row of `xx` is `xy`. */
static void list_tile(const struct moments *m, struct term_values values, size_t first,
		      const double **out)
{
	for (size_t i = 0; i < TILE; i++)
		out[i] = first + i < m->terms ? values.x + (first + i) * values.stride : values.y;
}

void moments_add(struct moments *m, struct term_values values)
{
	const double *a[TILE];
	const double *b[TILE];
	double sums[TILE][TILE];

	for (size_t down = 0; down <= m->terms; down += TILE) {
		list_tile(m, values, down, a);
		for (size_t across = 0; across <= down && across < m->terms; across += TILE) {
			list_tile(m, values, across, b);
			dot_tile(a, b, values.rows, sums);
			for (size_t i = down; i < down + TILE && i <= m->terms; i++)
				for (size_t j = across; j < MIN(across + TILE, m->terms); j++)
					m->xx[i * m->terms + j] += sums[i - down][j - across];
		}
	}
}

VECTORISED void moments_merge(struct moments *m, const struct moments *more)
{
	for (size_t i = 0, count = (m->terms + 1) * m->terms; i < count; i++)
		m->xx[i] += more->xx[i];
}
