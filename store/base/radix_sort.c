#include "base/radix_sort.h"

enum { RADIX_BITS = 11, FEW_KEYS = 200 };

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(((const struct keyed_index *)a)->key, ((const struct keyed_index *)b)->key);
}

static uint64_t distance(int64_t from, int64_t to)
{
	return (uint64_t)to - (uint64_t)from;
}

struct keyed_index *radix_sort(struct keyed_index *at, struct keyed_index *spare, size_t count)
{
	const uint64_t mask = (1 << RADIX_BITS) - 1;
	int64_t least = INT64_MAX;
	int64_t most = INT64_MIN;

	if (count <= FEW_KEYS) {
		qsort(at, count, sizeof(*at), compare_keys);
		return at;
	}
	for (size_t i = 0; i < count; i++) {
		least = MIN(least, at[i].key);
		most = MAX(most, at[i].key);
	}
	for (unsigned shift = 0; shift < 64 && distance(least, most) >> shift;
	     shift += RADIX_BITS) {
		uint32_t starts[(1 << RADIX_BITS) + 1] = { 0 };
		struct keyed_index *from = at;

		for (size_t i = 0; i < count; i++)
			starts[(distance(least, from[i].key) >> shift & mask) + 1]++;
		for (size_t i = 1; i <= mask; i++)
			starts[i] += starts[i - 1];
		for (size_t i = 0; i < count; i++)
			spare[starts[distance(least, from[i].key) >> shift & mask]++] = from[i];
		at = spare;
		spare = from;
	}
	return at;
}
