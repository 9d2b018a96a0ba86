/* Spearman's correlation of ranks. */
#include <math.h>

#include "base/alloc.h"
#include "metrics/model/numeric.h"

struct ranked_value {
	double key, other;
};

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct ranked_value *)a)->key,
		       ((const struct ranked_value *)b)->key);
}

/* Turns the keys into ranks around 0, and exchanges them with the other side. */
static void rank_and_swap(struct ranked_value *pairs, size_t count)
{
	qsort(pairs, count, sizeof(*pairs), by_key);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && pairs[end].key == pairs[start].key)
			end++;
		for (size_t i = start; i < end; i++)
			pairs[i] = (struct ranked_value){
				pairs[i].other, ((double)(start + end) - (double)count) / 2
			};
	}
}

double spearman(const double *x, const double *y, size_t count)
{
	AUTO_FREE struct ranked_value *pairs = xcalloc(count + 1, sizeof(*pairs));
	size_t n = 0;
	double xx = 0;
	double yy = 0;
	double xy = 0;

	for (size_t i = 0; i < count; i++)
		if (!isnan(x[i]) && !isnan(y[i]))
			pairs[n++] = (struct ranked_value){ x[i], y[i] };
	rank_and_swap(pairs, n);
	rank_and_swap(pairs, n);
	for (size_t i = 0; i < n; i++) {
		xx += pairs[i].key * pairs[i].key;
		yy += pairs[i].other * pairs[i].other;
		xy += pairs[i].key * pairs[i].other;
	}
	return xx > 0 && yy > 0 ? xy / sqrt(xx * yy) : NAN;
}
