#include "db/build/merge.h"

#include "db/catalog/templates.h"
#include "db/segment/line_stamps.h"
#include "db/segment/stored_facts.h"
#include "upkeep/check/salvage.h"

/* These bound the memory of a merge, and what a reader copies of a young segment. */
enum { MOST_TEXT = 12 << 20, MOST_STORED = 4 << 20 };

size_t merge_reach(const struct merge_plan *plan)
{
	uint64_t lines = 0;
	uint64_t text = 0;
	uint64_t stored = 0;
	size_t end = plan->first;

	for (; end < plan->end; end++) {
		const struct segment *segment = plan->snapshot->segments.at[end];
		uint32_t kept = plan->copy_live ? snapshot_live_lines(plan->snapshot, segment)
						: segment->lines;
		bool first = !lines;

		lines += kept;
		text += kept ? segment->bytes : 0;
		stored += kept ? segment_stored_bytes(segment) : 0;
		if (!first && kept &&
		    (lines > SEGMENT_LINES || text > MOST_TEXT || stored > MOST_STORED))
			break;
	}
	return end;
}

#define NOT_COPIED UINT32_MAX

struct merging {
	const struct merge_plan *plan;
	struct builder *builder;
	struct sorter *facts;
	struct line_steps batches, serials;
	struct scan scan;
	uint32_t lines; /* before the scan's segment */
	uint32_t kept[SEGMENT_LINES + 1];
	uint32_t headers[SEGMENT_LINES + 1], messages[SEGMENT_LINES]; /* the new number of each */
};

static void merging_free(struct merging *m)
{
	sorter_free(m->facts);
	vec_release(&m->batches.list);
	vec_release(&m->serials.list);
	scan_release(&m->scan);
	free(m);
}

DEFINE_AUTO(struct merging, merging_free);

static bool stays(const struct merging *m, uint32_t line)
{
	return m->kept[line + 1] > m->kept[line];
}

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
	uint32_t place = m->lines + m->kept[line];
	struct line_record record;

	TRY(salvage_line(m->plan->salvage, &m->scan, line, &record, err));
	TRY(copy_strings(m, record.columns, err));
	builder_copy(m->builder, record.columns);
	builder_add_extent(m->builder, &(struct extent){ 0, 1, extent->source, extent->file,
							 extent->number + line - extent->start });
	steps_add(&m->batches, place, (uint64_t)record.batch_time);
	steps_add(&m->serials, place, record.serial - place);
	return 0;
}

static int copy_facts(struct merging *m, enum fact_table table, struct error *err)
{
	const struct snapshot *snapshot = m->plan->snapshot;
	const struct segment *segment = m->scan.segment;
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	struct fact fact;
	int found;

	if (m->kept[segment->lines] < segment->lines)
		return m->plan->copy_live(snapshot, segment, table, m->kept, m->lines, m->facts,
					  err);
	while ((found = stored_fact_next(&cursor, snapshot, segment, table, &fact, err)) > 0)
		TRY(builder_queue_fact(m->facts, table, m->lines + fact.line, fact.key, fact.value,
				       err));
	return found;
}

static int copy_segment(struct merging *m, const struct segment *segment, struct error *err)
{
	const struct snapshot *snapshot = m->plan->snapshot;

	for (uint32_t line = 0; line < segment->lines; line++)
		m->kept[line + 1] =
			m->kept[line] +
			!(m->plan->copy_live && snapshot_is_dead(snapshot, segment->id, line));
	if (!m->kept[segment->lines])
		return 0;
	memset(m->headers, 0xff, segment->headers * sizeof(*m->headers));
	memset(m->messages, 0xff, segment->messages * sizeof(*m->messages));
	scan_segment(&m->scan, segment);
	TRY(salvage_extents(m->plan->salvage, &m->scan, err));
	vec_each(extent, &m->scan.extents)
		for (uint32_t line = extent->start; line < extent->start + extent->count; line++)
			if (stays(m, line))
				TRY(copy_line(m, extent, line, err));

	int tables = salvage_facts(m->plan->salvage, &m->scan, err);

	TRY(tables);
	for (enum fact_table table = 0; table < FACT_TABLES; table++)
		if (tables >> table & 1 && segment->sections[SECTION_FACTS + table].chunks)
			TRY(copy_facts(m, table, err));
	m->lines += m->kept[segment->lines];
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
	m->scan.salvages = plan->salvage;
	builder_start(builder);
	for (size_t i = plan->first; i < plan->end; i++)
		TRY(copy_segment(m, plan->snapshot->segments.at[i], err));
	TRY(builder_finish(builder, m->facts, out, err));
	steps_write(&m->batches, *out, SECTION_BATCHES);
	steps_write(&m->serials, *out, SECTION_SERIALS);
	(*out)->segment.batch_time = (int64_t)vec_last(&m->batches.list)->value;
	(*out)->segment.serial = m->serials.list.at[0].value;
	return 0;
}
