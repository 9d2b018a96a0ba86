/* The query for one source's lines, which a segment's extents answer. */
#include "base/mtime_inputs.h"
#include "query/query.h"

struct source_query {
	struct query query;
	uint32_t id;
	uint64_t first_line, last_line;
};

static int source_keep(const struct query *query, UNUSED void *state, struct scan *scan,
		       struct lineset *set, struct error *err)
{
	const struct source_query *q = (const struct source_query *)query;
	struct lineset lines;

	if (scan->segment->id + scan->segment->lines <= q->first_line ||
	    scan->segment->id > q->last_line)
		return 0;
	TRY(scan_extents(scan, err));
	lineset_none(&lines, scan->segment);
	vec_each(extent, &scan->extents)
		if (extent->source == q->id)
			lineset_add_range(&lines, extent->start, extent->start + extent->count);
	return lineset_keep(set, &lines);
}

static void source_keep_segments(const struct query *query, const struct snapshot *snapshot,
				 struct segment_set *set)
{
	const struct source_query *q = (const struct source_query *)query;

	segment_set_remove(set, 0, snapshot_find(snapshot, q->first_line));
	segment_set_remove(set, snapshot_find(snapshot, q->last_line) + 1, set->count);
}

int query_source(const struct snapshot *snapshot, struct slice name, struct query **out,
		 struct error *err)
{
	static const struct query_type type = { .keep = source_keep,
						.keep_segments = source_keep_segments };
	AUTO_SOURCE source = { 0 };
	MTIME_IGNORE; /* of its lines, only those that end up selected are inputs */

	TRY(source_named(snapshot, name, &source, err));

	struct source_query *q = query_new(&type, COST_EXTENTS, sizeof(*q));

	q->id = source.id;
	q->first_line = source.first_line;
	q->last_line = source.last_line;
	*out = &q->query;
	return 0;
}
