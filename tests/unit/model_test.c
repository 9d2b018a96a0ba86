/* The numeric routines, against cases worked by hand and against SciPy's results on real data. */
#include <math.h>
#include <stdio.h>

#include "metrics/model/numeric.h"
#include "unit.h"

#define assert_near(actual, expected) ck_assert_double_eq_tol(actual, expected, 1e-7)

START_TEST(spearman_shares_ranks_among_ties)
{
	AUTO_FREE double *x = ranks_of((double[]){ 10, 20, 20, 90 }, 4);

	/* Ranks 1, 2.5, 2.5, 4 against 1, 3, 2, 4. */
	assert_near(spearman(x, (double[]){ 1, 7, 5, 800 }, 4), 4.5 / sqrt(4.5 * 5));
	assert_near(spearman(x, (double[]){ 9, 4, 4, 1 }, 4), -1);
	ck_assert(isnan(spearman(x, (double[]){ 3, 3, 3, 3 }, 4)));
	ck_assert(isnan(spearman(x, x, 0)));
}
END_TEST

/* Values of both signs, far apart and close together, so that the sort must look at all bits. */
START_TEST(ranks_count_the_smaller_values)
{
	enum { COUNT = 700 };
	double x[COUNT];

	for (size_t i = 0; i < COUNT; i++)
		x[i] = ((double)unit_random(4) - 1) * (1e9 + (double)unit_random(150) / 1e5);

	AUTO_FREE double *ranks = ranks_of(x, COUNT);

	for (size_t i = 0; i < COUNT; i++) {
		double balance = 0;

		for (size_t j = 0; j < COUNT; j++)
			balance += COMPARE(x[i], x[j]);
		ck_assert(ranks[i] == balance / 2);
	}
}
END_TEST

START_TEST(pca_of_two_columns_gives_one_plus_and_minus_r)
{
	const double *columns[] = { (double[]){ 1, 2, 3, 4 }, (double[]){ 10, 30, 20, 40 },
				    (double[]){ 0.1, 0.1, 0.1, 0.1 } };
	double variances[3];
	double loadings[9];

	pca(columns, 3, 4, variances, loadings);
	assert_near(variances[0], 1.8);
	assert_near(variances[1], 0.2);
	assert_near(variances[2], 0);
	assert_near(loadings[0] * loadings[1], 0.5);
	assert_near(loadings[3] * loadings[4], -0.5);
}
END_TEST

static const size_t in_order[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13 };

START_TEST(nnls_holds_a_falling_slope_at_zero_and_weighs_rows)
{
	AUTO(moments_release) struct moments m = { 0 };
	double c[3];

	moments_init(&m, 3);
	/* The rows (1, 1, 0) = 6, with twice the weight, and (1, 2, 0) = 1. */
	moments_add(&m, (struct term_values){ (double[]){ 2, 1, 2, 2, 0, 0 }, (double[]){ 12, 1 },
					      2, 2 });
	nnls(&m, in_order, 3, c);
	assert_near(c[0], (4 * 6 + 1) / 5.0);
	ck_assert(c[1] == 0 && c[2] == 0);
}
END_TEST

/* At the optimum the slope is 0 along a term in use, and leads nowhere along the others. */
START_TEST(nnls_reaches_the_optimum_even_with_repeated_terms)
{
	enum { TERMS = 8 };
	AUTO(moments_release) struct moments m = { 0 };
	double x[TERMS];
	double c[TERMS];

	moments_init(&m, TERMS);
	for (int row = 0; row < 2 + _i; row++) {
		for (int i = 0; i < TERMS - 1; i++)
			x[i] = (double)unit_random(100) / 100;
		x[TERMS - 1] = x[0] + x[1];
		moments_add(&m, (struct term_values){
					x, &(double){ (double)unit_random(100) / 100 }, 1, 1 });
	}
	nnls(&m, in_order, TERMS, c);
	for (size_t i = 0; i < TERMS; i++) {
		double slope = m.xy[i];

		for (size_t j = 0; j < TERMS; j++)
			slope -= m.xx[MAX(i, j) * TERMS + MIN(i, j)] * c[j];
		ck_assert(c[i] >= 0 && (c[i] > 0 ? fabs(slope) : slope) < 1e-8);
	}
}
END_TEST

enum { ROWS = 6383, COUNTERS = 12, TERMS = COUNTERS + 2, CELLS = 22 };
enum { BENCHMARK = 1, MEGAHERTZ = 4, WATTS = 8, CYCLES = 9 };

/* The oracle's training rows: the counters per cycle, then f^3 and 1. */
static struct {
	double x[TERMS][ROWS], y[ROWS];
	size_t rows;
} xu3;

static FILE *open_data(const char *name)
{
	AUTO_FREE char *path = xprintf("%s/models/%s", SHARED_DATA, name);

	return fopen(path, "r");
}

static bool is_unseen(const char *benchmark)
{
	static const char *const names[] = { "dedup", "freqmine", "streamcluster", "barnes",
					     "fmm" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strstr(benchmark, names[i]))
			return true;
	return false;
}

static void read_xu3(FILE *file, bool by_benchmark)
{
	char line[1024];

	xu3.rows = 0;
	for (int row = 0; fgets(line, sizeof(line), file) && row <= ROWS; row++) {
		char *cells[CELLS];
		char *rest = line;

		for (int i = 0; i < CELLS; i++)
			cells[i] = strsep(&rest, "\t");
		if (!row || (by_benchmark ? is_unseen(cells[BENCHMARK]) : row % 5 == 0))
			continue;
		for (int i = 0; i < COUNTERS; i++)
			xu3.x[i][xu3.rows] =
				strtod(cells[CYCLES + 1 + i], NULL) / strtod(cells[CYCLES], NULL);
		xu3.x[COUNTERS][xu3.rows] = pow(strtod(cells[MEGAHERTZ], NULL) / 1000, 3);
		xu3.x[COUNTERS + 1][xu3.rows] = 1;
		xu3.y[xu3.rows++] = strtod(cells[WATTS], NULL);
	}
}

/* Compares with the numbers under the next such key, which stand one to a line. */
static void assert_oracle(FILE *oracle, const char *key, const double *values, size_t count)
{
	char line[1024] = "";

	while (!strstr(line, key))
		ck_assert(fgets(line, sizeof(line), oracle));
	for (size_t i = 0; i < count; i++) {
		ck_assert(fgets(line, sizeof(line), oracle));
		assert_near(values[i], strtod(strrchr(line, ' '), NULL));
	}
}

static void compare_recipe(FILE *oracle)
{
	AUTO(moments_release) struct moments m = { 0 };
	const double *columns[COUNTERS];
	double loadings[COUNTERS * COUNTERS];
	double values[TERMS];
	AUTO_FREE double *ranks = ranks_of(xu3.y, xu3.rows);

	for (int i = 0; i < COUNTERS; i++) {
		columns[i] = xu3.x[i];
		values[i] = spearman(ranks, columns[i], xu3.rows);
	}
	assert_oracle(oracle, "\"spearman_train\"", values, COUNTERS);
	pca(columns, COUNTERS, xu3.rows, values, loadings);
	assert_oracle(oracle, "\"pca_correlation_eigenvalues_train\"", values, COUNTERS);
	moments_init(&m, TERMS);
	moments_add(&m, (struct term_values){ xu3.x[0], xu3.y, COUNT_OF(xu3.x[0]), xu3.rows });
	nnls(&m, in_order, TERMS, values);
	assert_oracle(oracle, "\"nnls\"", values, TERMS);
}

START_TEST(the_routines_agree_with_scipy)
{
	FILE *oracle = open_data("model_oracle.json");

	if (!oracle) {
		puts("skipped: the optional real data is not in ../shared/data");
		return;
	}
	for (int recipe = 0; recipe < 2; recipe++) {
		FILE *table = open_data("xu3_parsec_a15.tsv");

		ck_assert(table);
		read_xu3(table, recipe);
		fclose(table);
		ck_assert_uint_eq(xu3.rows, recipe ? 3120 : 5107);
		compare_recipe(oracle);
	}
	fclose(oracle);
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_test(tests, spearman_shares_ranks_among_ties);
	tcase_add_test(tests, ranks_count_the_smaller_values);
	tcase_add_test(tests, pca_of_two_columns_gives_one_plus_and_minus_r);
	tcase_add_test(tests, nnls_holds_a_falling_slope_at_zero_and_weighs_rows);
	tcase_add_loop_test(tests, nnls_reaches_the_optimum_even_with_repeated_terms, 0, 40);
	tcase_add_test(tests, the_routines_agree_with_scipy);
}
