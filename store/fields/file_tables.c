/* The first lines of the file give its first header. Every later line is asked if it is another. */
#include "fields/file_tables.h"

#include <inttypes.h>

#include "base/cancel.h"
#include "db/snapshot/cached.h"

enum { HEAD_LINES = 128, HEAD_BYTES = 4 << 20, MOST_TABLES = 4096 };

static void table_free(void *object)
{
	struct file_table *table = object;

	shared_drop(table->earlier);
	table_header_release(&table->header);
	free(table);
}

static void tables_free(void *object)
{
	shared_drop(((struct file_tables *)object)->last);
	free(object);
}

struct table_search {
	struct file_tables *tables;
	uint32_t file;
	const char *columns;
	VEC(struct placed_extent {
		const struct segment *segment;
		struct extent extent;
	}) extents;      /* the file's live lines */
	uint64_t end;    /* of all its lines */
	struct buf head; /* the first lines, each with its LF */
	VEC(uint64_t) head_numbers;
	bool is_after_gap;
	struct buf line;
	struct csv_row row;
};

static void table_search_release(struct table_search *s)
{
	shared_drop(s->tables);
	vec_release(&s->extents);
	buf_release(&s->head);
	vec_release(&s->head_numbers);
	buf_release(&s->line);
	csv_row_release(&s->row);
}

/* Takes over the header. */
static void add_table(struct file_tables *tables, struct table_header *header, uint64_t first_row)
{
	struct file_table *table = NEW(struct file_table);

	*table = (struct file_table){ .earlier = tables->last, first_row, *header };
	shared_init(&table->shared, table_free);
	*header = (struct table_header){ 0 };
	tables->last = table;
	tables->count++;
}

static void look_at(struct table_search *s, struct slice line, uint64_t number)
{
	AUTO(table_header_release) struct table_header header = { 0 };
	const struct file_table *last = s->tables->last;

	if (last && s->tables->count < MOST_TABLES &&
	    table_header_follows(&last->header, line, s->is_after_gap, &s->row, &header) &&
	    !table_header_equal(&last->header, &header))
		add_table(s->tables, &header, number);
	s->is_after_gap = !slice_trim(line).len;
}

static void look_at_head(struct table_search *s)
{
	AUTO(table_header_release) struct table_header header = { 0 };
	AUTO_FREE line_list lines = { 0 };
	size_t first;

	for (struct slice rest = buf_slice(&s->head), line; slice_next(&rest, '\n', &line);)
		vec_push(&lines, line);
	if (!lines.len || !table_header_find(&lines, s->columns, &header, &first) ||
	    first >= lines.len)
		return;
	add_table(s->tables, &header, s->head_numbers.at[first]);
	for (size_t i = first; i < lines.len; i++)
		look_at(s, lines.at[i], s->head_numbers.at[i]);
}

static int note_extent(struct scan *scan, const struct extent *extent, void *context,
		       UNUSED struct error *err)
{
	struct table_search *s = context;
	struct range rest = { extent->start, extent->start + extent->count };

	if (extent->file != s->file || extent->number + extent->count <= s->tables->end)
		return 0;
	s->end = MAX(s->end, extent->number + extent->count);
	for (struct range run; snapshot_next_live(scan->snapshot, scan->segment, &rest, &run);)
		vec_push(&s->extents,
			 (struct placed_extent){
				 scan->segment,
				 { run.start, run.end - run.start,
				   .number = extent->number + run.start - extent->start } });
	return 0;
}

static int number_order(const void *a, const void *b)
{
	return COMPARE(((const struct placed_extent *)a)->extent.number,
		       ((const struct placed_extent *)b)->extent.number);
}

static int look_at_extent(struct scan *scan, const struct extent *extent, struct table_search *s,
			  struct error *err)
{
	struct file_tables *tables = s->tables;

	TRY(cancel_check(err));
	for (uint64_t i = MAX(tables->end, extent->number) - extent->number; i < extent->count;
	     i++) {
		uint32_t line = extent->start + (uint32_t)i;

		if (tables->is_settled && !tables->last)
			break;
		s->line.len = 0;
		TRY(scan_line(scan, line, tables->is_settled ? &s->line : &s->head, err));
		if (tables->is_settled) {
			look_at(s, slice_head(buf_slice(&s->line), s->line.len - 1),
				extent->number + i);
			continue;
		}
		vec_push(&s->head_numbers, extent->number + i);
		tables->is_settled = s->head_numbers.len >= HEAD_LINES || s->head.len >= HEAD_BYTES;
		if (tables->is_settled)
			look_at_head(s);
	}
	return 0;
}

/* Goes on from what is `known`, which may be NULL. */
static int search(struct table_search *s, const struct snapshot *snapshot,
		  const struct source *source, const struct origin *origin,
		  const struct file_tables *known, struct error *err)
{
	AUTO_SCAN scan = { snapshot };

	s->tables = NEW(struct file_tables);
	if (known && known->is_settled)
		*s->tables = (struct file_tables){
			.last = shared_hold(known->last), known->count, known->end, true
		};
	shared_init(&s->tables->shared, tables_free);
	buf_add(&s->head, buf_slice(&origin->header));
	for (struct slice rest = buf_slice(&s->head), line; slice_next(&rest, '\n', &line);)
		vec_push(&s->head_numbers, 0);
	TRY(source_extents(&scan, source, note_extent, s, err));
	vec_sort(&s->extents, number_order); /* archives come in any order */
	vec_each(placed, &s->extents) {
		if (scan.segment != placed->segment)
			scan_segment(&scan, placed->segment);
		TRY(look_at_extent(&scan, &placed->extent, s, err));
	}
	s->tables->end = MAX(s->tables->end, s->end);
	if (!s->tables->is_settled)
		look_at_head(s);
	return 0;
}

static size_t tables_cost(const struct file_tables *tables)
{
	size_t cost = sizeof(*tables);

	for (const struct file_table *t = tables->last; t; t = t->earlier)
		cost += sizeof(*t) + t->header.names.cap +
			t->header.columns.cap * sizeof(struct header_column);
	return cost;
}

int file_tables_get(const struct snapshot *snapshot, const struct source *source,
		    const struct origin *origin, const char *columns, const struct extent *extent,
		    const struct file_tables **out, struct error *err)
{
	AUTO_CACHED place =
		cached_at(snapshot->store, CACHED_FILE_TABLES, "%x %x %" PRIx64, extent->source,
			  extent->file, (uint64_t)snapshot->reread_time);
	AUTO_DROP const struct file_tables *known = cached_get(&place);
	AUTO(table_search_release) struct table_search s = { .file = extent->file, columns };

	/* The last line of a short file may have been replaced by a longer one. */
	if (known && known->is_settled && known->end >= extent->number + extent->count) {
		*out = TAKE(known);
		return 0;
	}
	TRY(search(&s, snapshot, source, origin, known, err));
	cached_put(&place, s.tables, tables_cost(s.tables));
	*out = TAKE(s.tables);
	return 0;
}
