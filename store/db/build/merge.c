#include "db/build/merge.h"

#include "db/catalog/templates.h"
#include "db/segment/line_stamps.h"
#include "db/segment/stored_facts.h"

/* These bound the memory of a merge, and what a reader copies of a young segment. */
enum { MOST_TEXT = 12 << 20, MOST_STORED = 4 << 20 };

size_t merge_reach(const struct merge_plan *plan)
{
	uint64_t lines = 0;
	uint64_t text = 0;
	uint64_t stored = 0;
	uint64_t most_stored =
		plan->most_stored ? MIN(plan->most_stored, MOST_STORED) : MOST_STORED;
	size_t end = plan->first;

	for (; end < plan->end; end++) {
		const struct segment *segment = plan->snapshot->segments.at[end];

		lines += segment->lines;
		text += segment->bytes;
		stored += segment_stored_bytes(segment);
		if (end > plan->first &&
		    (lines > SEGMENT_LINES || text > MOST_TEXT || stored > most_stored))
			break;
	}
	return end;
}

#define NOT_COPIED UINT32_MAX

struct merging {
	const struct merge_plan *plan;
	struct builder *builder;
	struct sorter *facts;
	struct stamp_writer stamps;
	struct scan scan;
	uint32_t lines; /* before the scan's segment */
	uint32_t headers[SEGMENT_LINES + 1], messages[SEGMENT_LINES]; /* the new number of each */
};

static void merging_free(struct merging *m)
{
	sorter_free(m->facts);
	stamp_writer_release(&m->stamps);
	scan_release(&m->scan);
	free(m);
}

DEFINE_AUTO(struct merging, merging_free);

static int copy_strings(struct merging *m, uint32_t *columns, struct error *err)
{
	uint32_t *header = &m->headers[columns[COLUMN_HEADER]];
	uint32_t *message = &m->messages[columns[COLUMN_MESSAGE]];
	struct slice text = S("");

	if (*header == NOT_COPIED) {
		if (columns[COLUMN_HEADER]) /* a line without one outlasts the first block */
			TRY(scan_string(&m->scan, columns[COLUMN_HEADER], &text, err));
		*header = builder_header(m->builder, text);
	}
	if (*message == NOT_COPIED) {
		TRY(scan_message(&m->scan, columns[COLUMN_MESSAGE], &text, err));
		*message = builder_message(m->builder, text, columns[COLUMN_TEMPLATE]);
	}
	columns[COLUMN_HEADER] = *header;
	columns[COLUMN_MESSAGE] = *message;
	return 0;
}

static int copy_line(struct merging *m, const struct extent *extent, uint32_t line,
		     struct error *err)
{
	uint32_t place = m->lines + line;
	uint32_t columns[COLUMN_COUNT];
	struct line_stamp stamp;

	for (enum column c = 0; c < COLUMN_COUNT; c++)
		TRY(scan_value(&m->scan, c, line, &columns[c], err));
	TRY(line_stamp_get(m->scan.snapshot->store, m->scan.segment, line, &stamp, err));
	TRY(copy_strings(m, columns, err));
	builder_copy(m->builder, columns);
	builder_add_extent(m->builder, &(struct extent){ 0, 1, extent->source, extent->file,
							 extent->number + line - extent->start });
	stamps_add(&m->stamps, place, &stamp);
	return 0;
}

static int copy_facts(struct merging *m, enum fact_table table, struct error *err)
{
	const struct snapshot *snapshot = m->plan->snapshot;
	const struct segment *segment = m->scan.segment;
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	struct fact fact;
	int found;

	while ((found = stored_fact_next(&cursor, snapshot, segment, table, &fact, err)) > 0)
		TRY(builder_queue_fact(m->facts, table, m->lines + fact.line, fact.key, fact.value,
				       err));
	return found;
}

static int copy_segment(struct merging *m, const struct segment *segment, struct error *err)
{
	memset(m->headers, 0xff, segment->headers * sizeof(*m->headers));
	memset(m->messages, 0xff, segment->messages * sizeof(*m->messages));
	scan_segment(&m->scan, segment);
	TRY(scan_extents(&m->scan, err));
	vec_each(extent, &m->scan.extents)
		for (uint32_t line = extent->start; line < extent->start + extent->count; line++)
			TRY(copy_line(m, extent, line, err));
	for (enum fact_table table = 0; table < FACT_TABLES; table++)
		if (segment->sections[SECTION_FACTS + table].chunks)
			TRY(copy_facts(m, table, err));
	m->lines += segment->lines;
	return 0;
}

int merge_segments(const struct merge_plan *plan, struct builder *builder,
		   struct chunk_writer **out, struct error *err)
{
	AUTO(merging_free_p) struct merging *m = NEW(struct merging);

	m->plan = plan;
	m->builder = builder;
	m->facts = sorter_new(SORTER_MEMORY);
	m->scan.snapshot = plan->snapshot;
	builder_start(builder);
	for (size_t i = plan->first; i < plan->end; i++)
		TRY(copy_segment(m, plan->snapshot->segments.at[i], err));
	TRY(builder_finish(builder, m->facts, out, err));
	stamps_write(&m->stamps, *out);
	return 0;
}
