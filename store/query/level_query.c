#include "query/level_query.h"

#include "base/vectorised.h"

struct level_query {
	struct query query;
	uint32_t least, most;
};

VECTORISED static void mark_levels(const uint32_t *restrict flags, uint32_t count, uint32_t least,
				   uint32_t most, uint8_t *restrict hits)
{
	for (uint32_t i = 0; i < count; i++)
		hits[i] = (flags[i] & FLAG_LEVEL) - least <= most - least;
}

static int level_keep(const struct query *query, UNUSED void *state, struct scan *scan,
		      struct lineset *set, struct error *err)
{
	const struct level_query *q = (const struct level_query *)query;
	const struct segment *segment = scan->segment;
	uint8_t hits[PAGE_LINES] = { 0 };
	uint32_t matches = 0;
	bool any = false;

	for (uint32_t level = q->least; level <= q->most; level++)
		matches += segment->level_lines[level];
	if (!matches || matches == segment->lines)
		return matches > 0;
	for (uint32_t page = 0; page < segment_pages(segment); page++) {
		const uint32_t *flags;

		if (!lineset_page_any(set, page))
			continue;
		TRY(scan_page(scan, COLUMN_FLAGS, page, &flags, err));
		mark_levels(flags, segment_page_lines(segment, page), q->least, q->most, hits);
		any |= lineset_keep_page(set, page, hits);
	}
	return any;
}

struct query *query_levels(enum level least, enum level most)
{
	static const struct query_type type = { .keep = level_keep };
	struct level_query *q = query_new(&type, COST_INDEX, sizeof(*q));

	q->query.is_derived = true;
	q->least = least;
	q->most = most;
	return &q->query;
}
