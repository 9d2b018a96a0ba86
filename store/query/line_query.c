#include "query/line_query.h"

struct line_query {
	struct query query;
	uint64_t first, last;
};

static int line_keep(const struct query *query, UNUSED void *state, struct scan *scan,
		     struct lineset *set, struct error *err)
{
	const struct line_query *q = (const struct line_query *)query;
	struct lineset lines;

	TRY(scan_extents(scan, err));
	lineset_none(&lines, scan->segment);
	vec_each(extent, &scan->extents) {
		uint64_t first = MAX(q->first, extent->number);
		uint64_t last = MIN(q->last, extent->number + extent->count - 1);

		if (first <= last)
			lineset_add_range(&lines,
					  extent->start + (uint32_t)(first - extent->number),
					  extent->start + (uint32_t)(last - extent->number) + 1);
	}
	return lineset_keep(set, &lines);
}

struct query *query_line_numbers(uint64_t first, uint64_t last)
{
	static const struct query_type type = { .keep = line_keep };
	struct line_query *q = query_new(&type, COST_EXTENTS, sizeof(*q));

	q->first = first;
	q->last = last;
	return &q->query;
}
