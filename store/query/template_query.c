#include "query/template_query.h"

#include "base/vectorised.h"
#include "db/catalog/templates.h"

struct template_query {
	struct query query;
	uint32_t id;
};

VECTORISED static void mark_equal(const uint32_t *restrict templates, uint32_t count, uint32_t id,
				  uint8_t *restrict hits)
{
	for (uint32_t i = 0; i < count; i++)
		hits[i] = templates[i] == id;
}

static int template_keep(const struct query *query, UNUSED void *state, struct scan *scan,
			 struct lineset *set, struct error *err)
{
	uint32_t id = ((const struct template_query *)query)->id;
	const struct segment *segment = scan->segment;
	uint8_t hits[PAGE_LINES] = { 0 };
	uint32_t matches = 0;
	bool any = false;

	TRY(scan_templates(scan, err));
	vec_each(use, &scan->templates)
		matches += use->id == id ? use->lines : 0;
	if (!matches || matches == segment->lines)
		return matches > 0;
	for (uint32_t page = 0; page < segment_pages(segment); page++) {
		const uint32_t *templates;

		if (!lineset_page_any(set, page))
			continue;
		TRY(scan_page(scan, COLUMN_TEMPLATE, page, &templates, err));
		mark_equal(templates, segment_page_lines(segment, page), id, hits);
		any |= lineset_keep_page(set, page, hits);
	}
	return any;
}

struct query *query_template(uint32_t id)
{
	static const struct query_type type = { .keep = template_keep };
	struct template_query *q = query_new(&type, COST_COLUMN, sizeof(*q));

	q->query.is_derived = true;
	q->id = id;
	return &q->query;
}
