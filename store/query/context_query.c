/*
 * Widens a selection within each source. The inner query is answered first, over the whole store,
 * so that keys after this one cannot narrow it. Only the first and the last hit of an extent can
 * reach into another, so only those are kept in memory.
 */
#include "query/removal_mtime.h"
#include "query/selection.h"
#include "query/text.h"

struct context_query {
	struct query query;
	struct query *around;
	uint64_t distance;
};

/* The outermost hits of one extent, as line numbers of its source. */
struct hits {
	uint32_t source;
	uint64_t first, last;
};

struct context_state {
	struct selection *selection;
	VEC(struct hits) hits; /* in order of source and number */
	uint64_t distance;
	struct lineset found, near; /* in the current segment */
};

static int compare_hits(const void *left, const void *right)
{
	const struct hits *a = left;
	const struct hits *b = right;

	return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->first, b->first);
}

static void note_hits(struct context_state *s, const struct extent *extent)
{
	uint32_t first = lineset_next(&s->found, extent->start);
	uint32_t last = extent->start + extent->count - 1;

	if (!extent->count || first > last)
		return;
	while (!lineset_has(&s->found, last))
		last--;
	vec_push(&s->hits, (struct hits){ extent->source, extent->number + first - extent->start,
					  extent->number + last - extent->start });
}

static int context_start(const struct query *query, const struct snapshot *snapshot, void **state,
			 struct error *err)
{
	const struct context_query *q = (const struct context_query *)query;
	struct context_state *s = NEW(struct context_state);
	AUTO_SCAN scan = { snapshot };

	*state = s;
	s->distance = q->distance;
	TRY(selection_run(q->around, snapshot, NULL, &s->selection, err));
	mtime_note_erasures(snapshot, NULL); /* also for a job's files, as a hit may be any line */
	for (size_t span = 0; span < s->selection->spans.len; span++) {
		TRY(selection_span(s->selection, span, &scan, &s->found, err));
		TRY(scan_extents(&scan, err));
		vec_each(extent, &scan.extents)
			note_hits(s, extent);
	}
	vec_sort(&s->hits, compare_hits);
	return 0;
}

static void context_stop(void *state)
{
	struct context_state *s = state;

	shared_drop(s->selection);
	vec_release(&s->hits);
	free(s);
}

/* Adds the extent's lines that are near a number, apart from those below `from`. */
static uint64_t add_near(struct context_state *s, const struct extent *extent, uint64_t number,
			 uint64_t from)
{
	uint64_t start = MAX(number - MIN(number, s->distance), from);
	uint64_t end = MIN(number + s->distance + 1, extent->number + extent->count);

	if (start < end)
		lineset_add_range(&s->near, extent->start + (uint32_t)(start - extent->number),
				  extent->start + (uint32_t)(end - extent->number));
	return MAX(end, from);
}

static void widen_extent(struct context_state *s, const struct extent *extent)
{
	const struct hits here = { extent->source, extent->number };
	size_t at = partition_point(i, s->hits.len, compare_hits(&s->hits.at[i], &here) < 0);
	uint64_t done = extent->number;

	for (uint32_t line = extent->start;
	     (line = lineset_next(&s->found, line)) < extent->start + extent->count; line++)
		done = add_near(s, extent, extent->number + line - extent->start, done);

	/* The hits before the extent, its own if it has any, and those after it. */
	for (size_t i = at ? at - 1 : 0; i < MIN(at + 2, s->hits.len); i++) {
		if (s->hits.at[i].source != extent->source)
			continue;
		add_near(s, extent, s->hits.at[i].first, extent->number);
		add_near(s, extent, s->hits.at[i].last, extent->number);
	}
}

static int context_keep(UNUSED const struct query *query, void *state, struct scan *scan,
			struct lineset *set, struct error *err)
{
	struct context_state *s = state;
	const struct span *spans = s->selection->spans.at;
	size_t count = s->selection->spans.len;
	size_t span = partition_point(i, count, spans[i].segment->id < scan->segment->id);

	if (!count)
		return 0;
	if (span < count && spans[span].segment == scan->segment)
		TRY(selection_span(s->selection, span, scan, &s->found, err));
	else
		lineset_none(&s->found, scan->segment);
	lineset_none(&s->near, scan->segment);
	TRY(scan_extents(scan, err));
	vec_each(extent, &scan->extents)
		widen_extent(s, extent);
	return lineset_keep(set, &s->near);
}

static void context_release(struct query *query)
{
	shared_drop(((struct context_query *)query)->around);
}

struct query *query_context(struct query *around, uint64_t distance)
{
	static const struct query_type type = { context_start, context_stop, context_keep,
						context_release };

	if (!around || !distance)
		return around;

	struct context_query *q = query_new(&type, COST_INDEX, sizeof(*q));

	q->query.unsettled = true;
	q->around = around;
	q->distance = MIN(distance, INT64_MAX);
	return &q->query;
}
