#include "metrics/model/correction.h"

#include <math.h>

#include "base/cancel.h"
#include "metrics/model/numeric.h"

enum { NEAREST = 3, LEAF = 8, MOST_TRIALS = 1000 };
enum { AXIS_SAMPLE = 32, HASTY_LEAVES = 8 };
#define CLOSE_SHARE 0.95 /* of the training rows have another within reach */
#define FURTHER 2.0F     /* than that distance, the second and third nearest may lie */
#define MOST_RATIO 4.0   /* a row that the terms miss by more teaches only this much */

struct nearest_rows {
	const struct known_row *from;
	float distances[NEAREST]; /* squared, nearest first */
	float ratios[NEAREST];    /* 0 until one is found */
	size_t leaves;            /* how many more of the tree's may be searched */
	float gaps[MOST_AXES]; /* along each axis, to the part of the tree that is being searched */
};

void correction_release(struct correction *c)
{
	vec_release(&c->tree);
	*c = (struct correction){ 0 };
}

static float place_on(const struct distance_axis *axis, double root)
{
	return (float)MAX(-1e9, MIN((root - axis->mean) * axis->scale, 1e9));
}

/* The root keeps a counter's few large values from hiding the differences between the others. */
static void add_axis(struct correction *c, const struct training *t, size_t column)
{
	if (column == NO_COLUMN || c->axis_count == MOST_AXES)
		return;

	AUTO_FREE double *roots = xrealloc(NULL, t->rows, sizeof(double));
	struct distance_axis axis = { column };
	double squares = 0;

	term_in_columns(&(struct model_term){ column, NO_COLUMN, NO_COLUMN, .root = true },
			t->columns, t->rows, roots);
	axis.mean = sum_of(roots, t->rows) / (double)t->rows;
	for (size_t row = 0; row < t->rows; row++)
		squares += (roots[row] - axis.mean) * (roots[row] - axis.mean);
	if (!(squares > 0))
		return;
	axis.scale = sqrt((double)t->rows / squares);
	for (size_t row = 0; row < t->rows; row++)
		c->tree.at[row].at[c->axis_count] = place_on(&axis, roots[row]);
	c->axes[c->axis_count++] = axis;
}

static bool lies_before(const struct known_row *a, const struct known_row *b, size_t axis)
{
	return a->at[axis] != b->at[axis] ? a->at[axis] < b->at[axis] : a->row < b->row;
}

/* Hoare's selection: puts the median in the middle, and the others on their side of it. */
static void split_at_median(struct known_row *rows, size_t count, size_t axis)
{
	ptrdiff_t middle = (ptrdiff_t)count / 2;

	for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
		struct known_row pivot = rows[middle];
		ptrdiff_t i = low;
		ptrdiff_t j = high;

		while (i <= j) {
			while (lies_before(&rows[i], &pivot, axis))
				i++;
			while (lies_before(&pivot, &rows[j], axis))
				j--;
			if (i > j)
				break;

			struct known_row swapped = rows[i];

			rows[i++] = rows[j];
			rows[j--] = swapped;
		}
		low = j < middle ? i : low;
		high = middle < i ? j : high;
	}
}

/* As far as a sample of them tells. */
static size_t widest_axis(const struct known_row *rows, size_t count)
{
	double sums[MOST_AXES] = { 0 };
	double squares[MOST_AXES] = { 0 };
	size_t widest = 0;
	double taken = 0;

	for (size_t i = 0; i < count; i += 1 + count / AXIS_SAMPLE) {
		taken++;
		for (size_t axis = 0; axis < MOST_AXES; axis++) {
			sums[axis] += rows[i].at[axis];
			squares[axis] += (double)rows[i].at[axis] * rows[i].at[axis];
		}
	}
	for (size_t axis = 0; axis < MOST_AXES; axis++) {
		squares[axis] -= sums[axis] * sums[axis] / taken;
		widest = squares[axis] > squares[widest] ? axis : widest;
	}
	return widest;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the rows */
static void build_tree(struct known_row *rows, size_t count)
{
	if (count <= LEAF)
		return;

	size_t axis = widest_axis(rows, count);

	split_at_median(rows, count, axis);
	rows[count / 2].axis = (uint8_t)axis;
	build_tree(rows, count / 2);
	build_tree(rows + count / 2 + 1, count - count / 2 - 1);
}

/* Squared. Axes that are not in use are 0 in every row. */
static inline float distance_between(const struct known_row *a, const struct known_row *b)
{
	typedef float four __attribute__((vector_size(4 * sizeof(float)), aligned(sizeof(float))));
	four sums = { 0 };

#pragma GCC unroll 4
	for (size_t axis = 0; axis < MOST_AXES; axis += 4) {
		four gaps = *(const four *)&a->at[axis] - *(const four *)&b->at[axis];

		sums += gaps * gaps;
	}
	return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static inline void consider(struct nearest_rows *found, const struct known_row *other)
{
	float distance = distance_between(found->from, other);
	size_t i = NEAREST - 1;

	if (distance >= found->distances[i] || other->row == found->from->row)
		return;
	for (; i && distance < found->distances[i - 1]; i--) {
		found->distances[i] = found->distances[i - 1];
		found->ratios[i] = found->ratios[i - 1];
	}
	found->distances[i] = distance;
	found->ratios[i] = other->ratio;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static void search_tree(struct nearest_rows *found, const struct known_row *rows, size_t count,
			float least_distance)
{
	if (count <= LEAF) {
		for (size_t i = 0; i < count; i++)
			consider(found, &rows[i]);
		found->leaves--;
		return;
	}

	const struct known_row *middle = &rows[count / 2];
	float gap = found->from->at[middle->axis] - middle->at[middle->axis];
	const struct known_row *sides[] = { rows, middle + 1 };
	size_t counts[] = { count / 2, count - count / 2 - 1 };
	float *known_gap = &found->gaps[middle->axis];
	float before = *known_gap;

	search_tree(found, sides[gap > 0], counts[gap > 0], least_distance);
	least_distance += gap * gap - before * before;
	if (least_distance >= found->distances[NEAREST - 1] || !found->leaves)
		return;
	consider(found, middle);
	*known_gap = gap;
	search_tree(found, sides[gap <= 0], counts[gap <= 0], least_distance);
	*known_gap = before;
}

static struct nearest_rows find_nearest(const struct correction *c, const struct known_row *from,
					size_t most_leaves)
{
	struct nearest_rows found = { from, .leaves = most_leaves };

	for (size_t i = 0; i < NEAREST; i++)
		found.distances[i] = nextafterf(c->reach * FURTHER * FURTHER, INFINITY);
	search_tree(&found, c->tree.at, c->tree.len, 0);
	return found;
}

/* The mean of their ratios, in which the nearer count for more. */
static double factor_of(const struct correction *c, const struct nearest_rows *found)
{
	double sum = 0;
	double weights = 0;

	if (!(found->ratios[0] > 0) || found->distances[0] > c->reach)
		return 1;
	for (size_t i = 0; i < NEAREST && found->ratios[i] > 0; i++) {
		double weight = 1 / (sqrtf(found->distances[i]) + 1e-9);

		sum += weight * found->ratios[i];
		weights += weight;
	}
	return sum / weights;
}

static void add_rows(struct correction *c, const struct training *t, const uint64_t *rows,
		     const struct fit *fit)
{
	AUTO_FREE double *predicted = xcalloc(2 * t->rows, sizeof(double));
	double *values = predicted + t->rows;

	vec_each(term, &fit->terms) {
		term_in_columns(term, t->columns, t->rows, values);
		for (size_t row = 0; row < t->rows; row++)
			predicted[row] += term->coefficient * values[row];
	}
	vec_reserve(&c->tree, t->rows);
	for (size_t row = 0; row < t->rows; row++) {
		double ratio =
			fmax(1 / MOST_RATIO, fmin(t->target[row] / predicted[row], MOST_RATIO));

		vec_push(&c->tree, (struct known_row){ .ratio = (float)ratio, .row = rows[row] });
	}
	add_axis(c, t, t->frequency);
	for (size_t i = 0; i < t->setting_count; i++)
		add_axis(c, t, t->settings[i]);
	for (size_t i = 0; i < t->counter_count; i++)
		add_axis(c, t, t->counters[i]);
}

static double error_with(const struct known_row *row, double factor)
{
	return fabs(factor / row->ratio - 1);
}

static int by_distance(const void *a, const void *b)
{
	return COMPARE(((const struct nearest_rows *)a)->distances[0],
		       ((const struct nearest_rows *)b)->distances[0]);
}

/* Sets the reach by some training rows. 1 if it helps them to be corrected by the others. */
static int try_out(struct correction *c, size_t most_leaves, struct error *err)
{
	AUTO_FREE VEC(struct nearest_rows) trials = { 0 };
	size_t count = MIN(c->tree.len, MOST_TRIALS);
	double before = 0;
	double after = 0;

	c->reach = INFINITY;
	for (size_t i = 0; i < count; i++) {
		vec_push(&trials,
			 find_nearest(c, &c->tree.at[i * c->tree.len / count], most_leaves));
		TRY(cancel_check(err));
	}
	vec_sort(&trials, by_distance);
	c->reach = trials.at[(size_t)(CLOSE_SHARE * (double)count)].distances[0];
	vec_each(trial, &trials) {
		before += error_with(trial->from, 1) / (double)count;
		after += error_with(trial->from, factor_of(c, trial)) / (double)count;
	}
	/* A float's ratios cannot improve on terms that are exact. */
	return before >= 1e-5 && error_beats(count, after, before);
}

int correction_learn(struct correction *c, const struct training *t, const uint64_t *rows,
		     const struct fit *fit, struct error *err)
{
	if (t->positive)
		add_rows(c, t, rows, fit);
	build_tree(c->tree.at, c->tree.len);

	int helps = c->axis_count > 0;

	/* A full search is slowest where the rows are mere noise, which a hasty one shows as well.
	 */
	if (helps && c->tree.len > MOST_TRIALS)
		helps = try_out(c, HASTY_LEAVES, err);
	if (helps > 0)
		helps = try_out(c, SIZE_MAX, err);
	if (!helps)
		correction_release(c);
	return MIN(helps, 0);
}

double correction_factor(const struct correction *c, uint64_t row, const double *values)
{
	struct known_row from = { .row = row };

	if (!c->tree.len)
		return 1;
	for (size_t i = 0; i < c->axis_count; i++) {
		if (isnan(values[c->axes[i].column]))
			return 1;
		from.at[i] = place_on(&c->axes[i], signed_root(values[c->axes[i].column]));
	}

	struct nearest_rows found = find_nearest(c, &from, SIZE_MAX);

	return factor_of(c, &found);
}
