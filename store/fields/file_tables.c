/*
 * The first lines of the file give its first header. Every later line is asked if it is another,
 * unless its pattern shows it to be a row.
 */
#include "fields/file_tables.h"

#include <inttypes.h>

#include "base/cancel.h"
#include "db/snapshot/cached.h"
#include "fields/string_groups.h"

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
	struct string_groups groups; /* of the scan's segment */
	struct buf are_rows;         /* 1 or 0 for each of those */
};

static void table_search_release(struct table_search *s)
{
	shared_drop(s->tables);
	vec_release(&s->extents);
	buf_release(&s->head);
	vec_release(&s->head_numbers);
	buf_release(&s->line);
	csv_row_release(&s->row);
	string_groups_release(&s->groups);
	buf_release(&s->are_rows);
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

static bool is_always_number(const struct variable_facts *facts)
{
	for (uint32_t form = 0; form < facts->variable->form_count; form++)
		if (facts->forms[form].places == NOT_PLAIN)
			return false;
	return !facts->prefix.len && !facts->suffix.len;
}

static bool always_starts_with_digit(const struct string_group *group,
				     const struct block_variable *v)
{
	for (uint32_t form = 0; form < v->form_count; form++) {
		char first = *block_lines(group->block, v->line + form, 1).ptr;

		if (!is_digit(first) && (first != DIGIT_MARK || v->kind >= VARIABLE_HEX))
			return false;
	}
	return true;
}

/* No header starts with a digit, or has a number for a name. */
static bool has_only_rows(const struct string_group *group, bool is_header, char delimiter)
{
	size_t quotes = 0;

	for (uint32_t i = 0; i < group->variable_count; i++) {
		const struct variable_facts *facts = &group->variables[i];
		struct slice before = text_before(group, i);
		struct slice after =
			i + 1 < group->variable_count ? text_before(group, i + 1) : group->after;

		if (!i && (before.len ? is_digit(*before.ptr)
				      : always_starts_with_digit(group, facts->variable)))
			return true;
		quotes += slice_has(before, '"');
		if (!quotes && before.len && before.ptr[before.len - 1] == delimiter &&
		    (after.len ? *after.ptr == delimiter : !is_header) && is_always_number(facts))
			return true;
	}
	return false;
}

/* Returns 1 if the line's pattern shows that it is no header. */
static int is_row(struct scan *scan, uint32_t line, struct table_search *s, struct error *err)
{
	uint32_t header;
	uint32_t message;

	TRY(scan_value(scan, COLUMN_HEADER, line, &header, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));

	int group =
		string_group_of(&s->groups, scan, header ?: scan->segment->headers + message, err);

	TRY(group);
	if ((size_t)group == s->are_rows.len)
		buf_addc(&s->are_rows, has_only_rows(&s->groups.groups.at[group], header,
						     s->tables->last->header.delimiter));
	return s->are_rows.at[group];
}

static int look_at_later_line(struct scan *scan, uint32_t line, uint64_t number,
			      struct table_search *s, struct error *err)
{
	int known = is_row(scan, line, s, err);

	TRY(known);
	if (known) {
		s->is_after_gap = false;
		return 0;
	}
	s->line.len = 0;
	TRY(scan_line(scan, line, &s->line, err));
	look_at(s, slice_head(buf_slice(&s->line), s->line.len - 1), number);
	return 0;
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
		if (tables->is_settled) {
			TRY(look_at_later_line(scan, line, extent->number + i, s, err));
			continue;
		}
		TRY(scan_line(scan, line, &s->head, err));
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
		if (scan.segment != placed->segment) {
			string_groups_release(&s->groups);
			s->are_rows.len = 0;
			scan_segment(&scan, placed->segment);
		}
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
