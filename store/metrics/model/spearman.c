/* Spearman's correlation of ranks. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"
#include "metrics/model/numeric.h"

enum { FEW_VALUES = 32, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

struct ranked_value {
	uint64_t key; /* it sorts as the value does */
	size_t row;
};

static uint64_t key_of(double value)
{
	uint64_t bits;

	value += 0.0; /* turns -0 into 0 */
	memcpy(&bits, &value, sizeof(bits));
	return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static void insertion_sort(struct ranked_value *values, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct ranked_value value = values[i];
		size_t at = i;

		for (; at && values[at - 1].key > value.key; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

static void sort_by_digit(const struct ranked_value *from, struct ranked_value *to, size_t count,
			  uint64_t least, unsigned shift)
{
	uint32_t starts[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[((from[i].key - least) >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[((from[i].key - least) >> shift) % DIGITS]++] = from[i];
}

/* A radix sort by the two leading digits in which the keys differ, and again where those agree. */
/* NOLINTNEXTLINE(misc-no-recursion): a key has six digits */
static void sort_values(struct ranked_value *values, struct ranked_value *room, size_t count)
{
	uint64_t least = UINT64_MAX;
	uint64_t most = 0;

	if (count <= FEW_VALUES) {
		insertion_sort(values, count);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		least = MIN(least, values[i].key);
		most = MAX(most, values[i].key);
	}
	if (least == most)
		return;

	unsigned shift = (unsigned)MAX(64 - __builtin_clzll(most - least) - 2 * DIGIT_BITS, 0);

	sort_by_digit(values, room, count, least, shift);
	sort_by_digit(room, values, count, least, shift + DIGIT_BITS);
	for (size_t start = 0, end = 1; start < count; start = end++) {
		while (end < count &&
		       (values[end].key - least) >> shift == (values[start].key - least) >> shift)
			end++;
		if (end - start > 1)
			sort_values(values + start, room, end - start);
	}
}

double *ranks_of(const double *x, size_t count)
{
	AUTO_FREE struct ranked_value *values = xrealloc(NULL, 2 * count + 1, sizeof(*values));
	double *ranks = xrealloc(NULL, count + 1, sizeof(double));

	for (size_t i = 0; i < count; i++)
		values[i] = (struct ranked_value){ key_of(x[i]), i };
	sort_values(values, values + count, count);
	for (size_t start = 0, end = 1; start < count; start = end++) {
		while (end < count && values[end].key == values[start].key)
			end++;
		for (size_t i = start; i < end; i++)
			ranks[values[i].row] =
				(double)((int64_t)(start + end) - (int64_t)count) / 2;
	}
	return ranks;
}

double spearman(const double *ranks, const double *y, size_t count)
{
	AUTO_FREE double *others = ranks_of(y, count);
	double squares = dot(ranks, ranks, count) * dot(others, others, count);

	return squares > 0 ? dot(ranks, others, count) / sqrt(squares) : NAN;
}
