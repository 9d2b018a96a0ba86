/* The query for lines that are known by their numbers in the store, as a job's are. */
#include "query/query.h"

struct listed_lines {
	struct query query;
	VEC(struct line_range) lines;
};

static int listed_keep(const struct query *query, UNUSED void *state, struct scan *scan,
		       struct lineset *set, UNUSED struct error *err)
{
	const struct listed_lines *q = (const struct listed_lines *)query;
	const struct segment *segment = scan->segment;
	size_t first = partition_point(i, q->lines.len, q->lines.at[i].first < segment->id);
	size_t end = partition_point(i, q->lines.len,
				     q->lines.at[i].first < segment->id + segment->lines);
	struct lineset lines;

	if (first == end)
		return 0;
	lineset_none(&lines, segment);
	for (size_t i = first; i < end; i++) {
		uint32_t start = (uint32_t)(q->lines.at[i].first - segment->id);

		lineset_add_range(&lines, start, start + q->lines.at[i].count);
	}
	return lineset_keep(set, &lines);
}

static void listed_keep_segments(const struct query *query, const struct snapshot *snapshot,
				 struct segment_set *set)
{
	size_t next = 0;

	vec_each(range, &((const struct listed_lines *)query)->lines) {
		size_t position = snapshot_find(snapshot, range->first);

		segment_set_remove(set, next, position);
		next = position + 1;
	}
	segment_set_remove(set, next, set->count);
}

static void listed_release(struct query *query)
{
	vec_release(&((struct listed_lines *)query)->lines);
}

int line_range_compare(const void *a, const void *b)
{
	return COMPARE(((const struct line_range *)a)->first,
		       ((const struct line_range *)b)->first);
}

struct query *query_listed_lines(struct line_range *ranges, size_t count)
{
	static const struct query_type type = { .keep = listed_keep,
						.release = listed_release,
						.keep_segments = listed_keep_segments };
	struct listed_lines *q = query_new(&type, COST_EXTENTS, sizeof(*q));

	q->query.unsettled = true;
	q->lines.at = ranges;
	q->lines.len = q->lines.cap = count;
	vec_sort(&q->lines, line_range_compare);
	return &q->query;
}
