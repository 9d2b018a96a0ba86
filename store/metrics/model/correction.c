#include "metrics/model/correction.h"

#include <math.h>

#include "base/cancel.h"

enum { NEAREST = 3, LEAF = 8, MOST_TRIALS = 1000 };
#define CLOSE_SHARE 0.95 /* of the training rows have another within reach */
#define FURTHER 2.0F     /* than that distance, the second and third nearest may lie */
#define MOST_RATIO 4.0   /* a row that the terms miss by more teaches only this much */

struct nearest_rows {
	const struct known_row *from;
	size_t axis_count;
	float distances[NEAREST]; /* squared, nearest first */
	float ratios[NEAREST];    /* 0 until one is found */
};

void correction_release(struct correction *c)
{
	vec_release(&c->tree);
	*c = (struct correction){ 0 };
}

/* The root keeps a counter's few large values from hiding the differences between the others. */
static double spread_out(double value)
{
	return copysign(sqrt(fabs(value)), value);
}

static void add_axis(struct correction *c, const struct training *t, size_t column)
{
	double mean = 0;
	double squares = 0;

	if (column == NO_COLUMN || c->axis_count == MOST_AXES)
		return;
	for (size_t row = 0; row < t->rows; row++)
		mean += spread_out(t->columns[column][row]) / (double)t->rows;
	for (size_t row = 0; row < t->rows; row++)
		squares += pow(spread_out(t->columns[column][row]) - mean, 2);
	if (squares > 0)
		c->axes[c->axis_count++] =
			(struct distance_axis){ column, mean, sqrt((double)t->rows / squares) };
}

static float place_on(const struct distance_axis *axis, double value)
{
	return (float)fmax(-1e9, fmin((spread_out(value) - axis->mean) * axis->scale, 1e9));
}

static int along_axis(const void *left, const void *right, void *axis)
{
	const struct known_row *a = left;
	const struct known_row *b = right;
	size_t i = *(const size_t *)axis;

	return a->at[i] != b->at[i] ? COMPARE(a->at[i], b->at[i]) : COMPARE(a->row, b->row);
}

static size_t widest_axis(const struct known_row *rows, size_t count, size_t axis_count)
{
	size_t widest = 0;
	double most = 0;

	for (size_t axis = 0; axis < axis_count; axis++) {
		double sum = 0;
		double squares = 0;

		for (size_t i = 0; i < count; i++) {
			sum += rows[i].at[axis];
			squares += (double)rows[i].at[axis] * rows[i].at[axis];
		}
		if (squares - sum * sum / (double)count > most) {
			most = squares - sum * sum / (double)count;
			widest = axis;
		}
	}
	return widest;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the rows */
static void build_tree(struct known_row *rows, size_t count, size_t axis_count)
{
	if (count <= LEAF)
		return;

	size_t axis = widest_axis(rows, count, axis_count);

	qsort_r(rows, count, sizeof(*rows), along_axis, &axis);
	rows[count / 2].axis = (uint8_t)axis;
	build_tree(rows, count / 2, axis_count);
	build_tree(rows + count / 2 + 1, count - count / 2 - 1, axis_count);
}

static void consider(struct nearest_rows *found, const struct known_row *other)
{
	float distance = 0;
	size_t i = NEAREST - 1;

	for (size_t axis = 0; axis < found->axis_count; axis++) {
		float gap = other->at[axis] - found->from->at[axis];

		distance += gap * gap;
	}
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
static void search_tree(struct nearest_rows *found, const struct known_row *rows, size_t count)
{
	if (count <= LEAF) {
		for (size_t i = 0; i < count; i++)
			consider(found, &rows[i]);
		return;
	}

	const struct known_row *middle = &rows[count / 2];
	float gap = found->from->at[middle->axis] - middle->at[middle->axis];
	const struct known_row *sides[] = { rows, middle + 1 };
	size_t counts[] = { count / 2, count - count / 2 - 1 };

	search_tree(found, sides[gap > 0], counts[gap > 0]);
	consider(found, middle);
	if (gap * gap < found->distances[NEAREST - 1])
		search_tree(found, sides[gap <= 0], counts[gap <= 0]);
}

static struct nearest_rows find_nearest(const struct correction *c, const struct known_row *from)
{
	struct nearest_rows found = { from, c->axis_count };

	for (size_t i = 0; i < NEAREST; i++)
		found.distances[i] = nextafterf(c->reach * FURTHER * FURTHER, INFINITY);
	search_tree(&found, c->tree.at, c->tree.len);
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
	for (size_t row = 0; row < t->rows; row++) {
		struct known_row one = { .row = rows[row] };
		double predicted = 0;

		vec_each(term, &fit->terms)
			predicted += term->coefficient * term_in_columns(term, t->columns, row);
		one.ratio =
			(float)fmax(1 / MOST_RATIO, fmin(t->target[row] / predicted, MOST_RATIO));
		for (size_t i = 0; i < c->axis_count; i++)
			one.at[i] = place_on(&c->axes[i], t->columns[c->axes[i].column][row]);
		vec_push(&c->tree, one);
	}
	build_tree(c->tree.at, c->tree.len, c->axis_count);
}

static int by_distance(const void *a, const void *b)
{
	return COMPARE(((const struct nearest_rows *)a)->distances[0],
		       ((const struct nearest_rows *)b)->distances[0]);
}

int correction_learn(struct correction *c, const struct training *t, const uint64_t *rows,
		     const struct fit *fit, struct error *err)
{
	AUTO_FREE VEC(struct nearest_rows) trials = { 0 };
	size_t count = MIN(t->rows, MOST_TRIALS);
	double before = 0;
	double after = 0;

	add_axis(c, t, t->frequency);
	for (size_t i = 0; i < t->setting_count; i++)
		add_axis(c, t, t->settings[i]);
	for (size_t i = 0; i < t->counter_count; i++)
		add_axis(c, t, t->counters[i]);
	if (!t->positive || !c->axis_count)
		return 0;
	add_rows(c, t, rows, fit);
	c->reach = INFINITY;
	for (size_t i = 0; i < count; i++) {
		vec_push(&trials, find_nearest(c, &c->tree.at[i * t->rows / count]));
		TRY(cancel_check(err));
	}
	vec_sort(&trials, by_distance);
	c->reach = trials.at[(size_t)(CLOSE_SHARE * (double)count)].distances[0];
	vec_each(trial, &trials) {
		before += fabs(1 / trial->from->ratio - 1) / (double)count;
		after += fabs(factor_of(c, trial) / trial->from->ratio - 1) / (double)count;
	}
	/* A float's ratios cannot improve on terms that are exact. */
	if (before < 1e-5 || !error_beats(count, after, before))
		correction_release(c);
	return 0;
}

double correction_factor(const struct correction *c, uint64_t row, const double *values)
{
	struct known_row from = { .row = row };

	if (!c->tree.len)
		return 1;
	for (size_t i = 0; i < c->axis_count; i++) {
		if (isnan(values[c->axes[i].column]))
			return 1;
		from.at[i] = place_on(&c->axes[i], values[c->axes[i].column]);
	}

	struct nearest_rows found = find_nearest(c, &from);

	return factor_of(c, &found);
}
