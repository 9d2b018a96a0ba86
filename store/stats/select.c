/*
 * The values are counted in buckets of equal width. Only the buckets that hold a wanted rank are
 * then searched, in the same way.
 */
#include "stats/select.h"

#include "base/alloc.h"

enum { BUCKET_BITS = 10, BUCKETS = 1 << BUCKET_BITS, FEW_VALUES = 64 };

/*
 * Some of the values, and the ranks that fall among them. `before` counts the values that are
 * smaller than all of these.
 */
struct selecting {
	const int64_t *values;
	size_t count, before;
	const size_t *ranks;
	size_t rank_count;
	int64_t *out;
};

static void select_among_few(struct selecting s)
{
	int64_t sorted[FEW_VALUES];

	for (size_t i = 0; i < s.count; i++) {
		size_t at = i;

		for (; at && sorted[at - 1] > s.values[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = s.values[i];
	}
	for (size_t i = 0; i < s.rank_count; i++)
		s.out[i] = sorted[s.ranks[i] - s.before];
}

static void select_part(struct selecting s);

/* A value's bucket is its distance from the least, shifted. */
static void select_in_buckets(struct selecting s, uint64_t least, unsigned shift)
{
	uint32_t counts[BUCKETS] = { 0 };
	int64_t *ends[BUCKETS] = {
		0
	}; /* of the values that were gathered, where they are wanted */
	AUTO_FREE VEC(struct selecting) parts = { 0 };

	for (size_t i = 0; i < s.count; i++)
		counts[((uint64_t)s.values[i] - least) >> shift]++;
	for (size_t bucket = 0, next = 0, before = s.before; next < s.rank_count;
	     before += counts[bucket++]) {
		size_t first = next;

		while (next < s.rank_count && s.ranks[next] < before + counts[bucket])
			next++;
		if (next == first)
			continue;
		ends[bucket] = xrealloc(NULL, counts[bucket], sizeof(int64_t));
		vec_push(&parts,
			 (struct selecting){ ends[bucket], counts[bucket], before, s.ranks + first,
					     next - first, s.out + first });
	}
	for (size_t i = 0; i < s.count; i++) {
		int64_t **end = &ends[((uint64_t)s.values[i] - least) >> shift];

		if (*end)
			*(*end)++ = s.values[i];
	}
	vec_each(part, &parts) {
		select_part(*part);
		free((void *)part->values);
	}
}

static void select_part(struct selecting s)
{
	int64_t least = INT64_MAX;
	int64_t most = INT64_MIN;

	if (s.count <= FEW_VALUES) {
		select_among_few(s);
		return;
	}
	for (size_t i = 0; i < s.count; i++) {
		least = MIN(least, s.values[i]);
		most = MAX(most, s.values[i]);
	}
	if (least == most) {
		for (size_t i = 0; i < s.rank_count; i++)
			s.out[i] = least;
		return;
	}

	int width = 64 - __builtin_clzll((uint64_t)most - (uint64_t)least);

	select_in_buckets(s, (uint64_t)least, (unsigned)MAX(width - BUCKET_BITS, 0));
}

void select_ranks(const int64_t *values, size_t count, const size_t *ranks, size_t rank_count,
		  int64_t *out)
{
	select_part((struct selecting){ values, count, 0, ranks, rank_count, out });
}
