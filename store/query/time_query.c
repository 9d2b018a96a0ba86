#include "query/time_query.h"

#include "base/vectorised.h"

struct time_query {
	struct query query;
	struct interval interval; /* within what a store can hold */
};

VECTORISED static void mark_seconds(const uint32_t *restrict seconds, uint32_t count,
				    uint32_t first, uint32_t last, uint8_t *restrict hits)
{
	for (uint32_t i = 0; i < count; i++)
		hits[i] = seconds[i] - first <= last - first;
}

static int mark_page(struct interval interval, struct scan *scan, uint32_t page, uint8_t *hits,
		     struct error *err)
{
	uint32_t count = segment_page_lines(scan->segment, page);
	const uint32_t *seconds;
	const uint32_t *nanos;

	TRY(scan_page(scan, COLUMN_SECONDS, page, &seconds, err));
	mark_seconds(seconds, count, (uint32_t)(interval.first / MICROS),
		     (uint32_t)(interval.last / MICROS), hits);
	if ((interval.first % MICROS == 0 && interval.last % MICROS == MICROS - 1) ||
	    !memchr(hits, 1, count))
		return 0;
	TRY(scan_page(scan, COLUMN_NANOS, page, &nanos, err));
	for (uint32_t i = 0; i < count; i++) {
		int64_t time = time_from_columns(seconds[i], nanos[i]);

		hits[i] = time >= interval.first && time <= interval.last;
	}
	return 0;
}

static uint32_t second_of(int64_t time)
{
	return (uint32_t)MIN(MAX(time, 0) / MICROS, (int64_t)UINT32_MAX);
}

/* Drops the pages that have no line within the interval, and reads none. As a query's keep(). */
static int keep_pages_within(struct interval interval, struct scan *scan, struct lineset *set,
			     struct error *err)
{
	uint64_t pages;

	TRY(scan_pages_between(scan, second_of(interval.first), second_of(interval.last), &pages,
			       err));
	lineset_keep_pages(set, pages);
	return lineset_next(set, 0) < SEGMENT_LINES;
}

static int time_keep(const struct query *query, UNUSED void *state, struct scan *scan,
		     struct lineset *set, struct error *err)
{
	struct interval interval = ((const struct time_query *)query)->interval;
	const struct segment *segment = scan->segment;
	uint8_t hits[PAGE_LINES] = { 0 };
	bool any = false;

	if (MAX(interval.first, segment->min_time) > MIN(interval.last, segment->max_time))
		return 0;
	if (!segment->untimed && interval.first <= segment->min_time &&
	    segment->max_time <= interval.last)
		return 1;
	TRY(keep_pages_within(interval, scan, set, err));
	for (uint32_t page = 0; page < segment_pages(segment); page++) {
		if (!lineset_page_any(set, page))
			continue;
		TRY(mark_page(interval, scan, page, hits, err));
		any |= lineset_keep_page(set, page, hits);
	}
	return any;
}

static void time_keep_segments(const struct query *query, const struct snapshot *snapshot,
			       struct segment_set *set)
{
	struct interval interval = ((const struct time_query *)query)->interval;

	index_keep_times(snapshot, interval.first, interval.last, set);
}

struct query *query_time(struct interval interval)
{
	static const struct query_type type = { .keep = time_keep,
						.keep_segments = time_keep_segments };
	/* It settles most segments from their totals, so it goes before the indexes. */
	struct time_query *q = query_new(&type, COST_EXTENTS, sizeof(*q));

	q->query.is_derived = true;
	q->interval.first = MAX(interval.first, MICROS);
	q->interval.last = MIN(interval.last, ((int64_t)UINT32_MAX + 1) * MICROS - 1);
	return &q->query;
}
