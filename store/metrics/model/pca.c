/* Eigenvectors by Jacobi's rotations, which suit a small symmetric matrix. */
#include <math.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "metrics/model/numeric.h"

enum { MOST_SWEEPS = 60 };
#define NEGLIGIBLE 1e-14

/* Gives the column a mean of 0 and a length of 1. */
static void standardise(const double *column, size_t rows, double *out)
{
	double sum = 0;

	/* From its first value, so that a constant column comes out as exactly 0. */
	for (size_t i = 0; i < rows; i++)
		sum += column[i] - column[0];
	for (size_t i = 0; i < rows; i++)
		out[i] = column[i] - column[0] - sum / (double)rows;

	double length = sqrt(dot(out, out, rows));
	double scale = length > 0 ? 1 / length : 0;

	for (size_t i = 0; i < rows; i++)
		out[i] *= scale;
}

static void rotate(double *a, double *b, size_t count, size_t stride, double angle)
{
	double c = cos(angle);
	double s = sin(angle);

	for (size_t i = 0; i < count * stride; i += stride) {
		double was = a[i];

		a[i] = c * was - s * b[i];
		b[i] = s * was + c * b[i];
	}
}

/* False once the matrix is diagonal. */
static bool sweep(double *m, double *vectors, size_t n)
{
	bool rotated = false;

	for (size_t p = 0; p < n; p++) {
		for (size_t q = p + 1; q < n; q++) {
			if (fabs(m[p * n + q]) < NEGLIGIBLE)
				continue;
			double gap = m[q * n + q] - m[p * n + p];
			double angle = gap != 0 ? atan(2 * m[p * n + q] / gap) / 2 : M_PI_4;

			rotate(m + p * n, m + q * n, n, 1, angle);
			rotate(m + p, m + q, n, n, angle);
			rotate(vectors + p * n, vectors + q * n, n, 1, angle);
			rotated = true;
		}
	}
	return rotated;
}

void pca(const double *const *columns, size_t width, size_t rows, double *variances,
	 double *loadings)
{
	AUTO_FREE double *z = xrealloc(NULL, width * rows + 1, sizeof(double));
	AUTO_FREE double *vectors = xcalloc(width * width + 1, sizeof(double));
	AUTO(moments_release) struct moments products = { 0 };

	moments_init(&products, width);
	for (size_t i = 0; i < width; i++)
		standardise(columns[i], rows, z + i * rows);
	moments_add(&products, (struct term_values){ z, z, rows, rows });

	double *m = products.xx;

	for (size_t i = 0; i < width; i++) {
		for (size_t j = 0; j < i; j++)
			m[j * width + i] = m[i * width + j];
		vectors[i * width + i] = 1;
	}
	for (int i = 0; i < MOST_SWEEPS; i++)
		if (!sweep(m, vectors, width))
			break;
	for (size_t i = 0; i < width; i++) {
		size_t top = 0;

		for (size_t j = 1; j < width; j++)
			if (m[j * width + j] > m[top * width + top])
				top = j;
		variances[i] = fmax(m[top * width + top], 0);
		for (size_t j = 0; j < width; j++)
			loadings[i * width + j] = vectors[top * width + j];
		m[top * width + top] = -INFINITY;
	}
}
