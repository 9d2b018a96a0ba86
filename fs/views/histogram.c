/*
 * Days and months differ in length, so a bucket is the sum of several of the equal ones of
 * group_counts.
 */
#include "fs/views/histogram.h"

enum { MOST_SLICES = 1 << 18 };

void histogram_release(struct histogram *h)
{
	group_counts_release(&h->groups);
	time_axis_release(&h->edges);
	free(h->counts);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
	while (b) {
		int64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/*
 * Equal slices that fall on every edge, unless that would take too many, as over decades in a zone
 * that once moved by minutes.
 */
static struct time_buckets slices_of(const struct time_axis *edges)
{
	int64_t length = *vec_last(edges) - edges->at[0];
	int64_t width = length;

	vec_each(edge, edges)
		width = common_divisor(width, *edge - edges->at[0]);
	width = MAX(width, length / MOST_SLICES + 1);
	return (struct time_buckets){ edges->at[0], width, (size_t)((length + width - 1) / width) };
}

int histogram_run(struct histogram *h, const struct selection *selection, size_t most,
		  struct error *err)
{
	const struct time_buckets *slices = &h->groups.buckets;

	TRY(group_counts_total(selection, &h->total, err));
	if (h->total.first != TIME_NONE) {
		h->edges = time_axis_buckets(h->total.first / MICROS, h->total.last / MICROS, most);
		h->buckets = h->edges.len - 1;
		h->counts = xcalloc(h->buckets, sizeof(*h->counts));
		h->groups.buckets = slices_of(&h->edges);
	}
	TRY(group_counts_run(&h->groups, selection, err));
	h->untimed = h->total.lines;
	for (size_t bucket = 0, i = 0; bucket < h->buckets; bucket++) {
		for (; slices->start + (int64_t)i * slices->width < h->edges.at[bucket + 1]; i++)
			for (int level = 0; level < LEVEL_COUNT; level++)
				h->counts[bucket][level] += h->groups.histogram[i][level];
		h->untimed -= histogram_lines(h, bucket, LEVEL_UNKNOWN);
	}
	return 0;
}

uint64_t histogram_lines(const struct histogram *h, size_t bucket, enum level least)
{
	uint64_t sum = 0;

	for (unsigned level = least; level < LEVEL_COUNT; level++)
		sum += h->counts[bucket][level];
	return sum;
}

uint64_t histogram_peak(const struct histogram *h, enum level least)
{
	uint64_t peak = 0;

	for (size_t bucket = 0; bucket < h->buckets; bucket++)
		peak = MAX(peak, histogram_lines(h, bucket, least));
	return peak;
}
