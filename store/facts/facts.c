#include "facts/facts.h"

#include "base/cancel.h"
#include "base/heap.h"
#include "base/mtime_inputs.h"
#include "db/index/index.h"
#include "db/segment/key_table.h"
#include "db/segment/line_stamps.h"
#include "db/segment/member_facts.h"
#include "facts/counter/filter_block.h"
#include "facts/live_part.h"

struct open_table {
	struct table_cursor cursor;
	const struct segment *segment;
	const struct segment *read; /* that segment, or its stand-in (live_part.h); held */
	bool has_dead;
	struct slice key; /* the cursor's, as the snapshot numbers sources */
	struct buf key_room;
};

struct facts {
	const struct snapshot *snapshot;
	enum fact_table table;
	struct buf first, last;
	VEC(const struct segment *) waiting; /* not yet opened; the next is last */
	struct heap open;                    /* of struct open_table */
	struct buf room;                     /* for a value that is refitted or translated */
	struct {
		struct buf key, value; /* that were handed out last */
		struct fact next;
		bool has_next;
	} joined; /* for blocks of values in a union */
	size_t steps;
	int64_t loss_time;
};

static int smallest_last(const void *a, const void *b, void *facts)
{
	enum fact_table table = ((struct facts *)facts)->table;

	return compare_bounds(&(*(const struct segment *const *)b)->facts[table].min,
			      &(*(const struct segment *const *)a)->facts[table].min);
}

static bool cursor_before(const void *a, const void *b)
{
	const struct open_table *x = a;
	const struct open_table *y = b;
	int order = slice_compare(x->key, y->key);

	return order ? order < 0 : x->segment->id < y->segment->id;
}

static struct facts *facts_new(const struct snapshot *snapshot, enum fact_table table)
{
	struct facts *f = NEW(struct facts);

	f->snapshot = snapshot;
	f->table = table;
	f->open.before = cursor_before;
	return f;
}

struct facts *facts_of_segment(const struct snapshot *snapshot, enum fact_table table,
			       const struct segment *segment)
{
	struct facts *f = facts_new(snapshot, table);

	if (segment->sections[SECTION_FACTS + table].chunks)
		vec_push(&f->waiting, segment);
	return f;
}

struct facts *facts_open(const struct snapshot *snapshot, enum fact_table table, struct slice first,
			 struct slice last)
{
	struct facts *f = facts_new(snapshot, table);
	AUTO_FREE struct segment_set likely = segment_set_from(snapshot, 0);

	buf_add(&f->first, first);
	buf_add(&f->last, last);
	index_keep_facts(snapshot, (struct fact_range){ table, first, last }, &likely);
	segment_set_each(i, &likely)
		vec_push(&f->waiting, snapshot->segments.at[i]);
	if (f->waiting.len > 1)
		qsort_r(f->waiting.at, f->waiting.len, sizeof(const struct segment *),
			smallest_last, f);
	return f;
}

static void table_free(struct open_table *table)
{
	table_cursor_release(&table->cursor);
	buf_release(&table->key_room);
	shared_drop(table->read);
	free(table);
}

DEFINE_AUTO(struct open_table, table_free);

void facts_close(struct facts *f)
{
	vec_each(table, &f->open.items)
		table_free(*table);
	buf_release(&f->room);
	buf_release(&f->joined.key);
	buf_release(&f->joined.value);
	heap_release(&f->open);
	vec_release(&f->waiting);
	buf_release(&f->first);
	buf_release(&f->last);
	free(f);
}

/*
 * `found` is what a move of the table's cursor gave. Returns 1 if the cursor is now on a key that
 * is not past the range.
 */
static int arrive(const struct facts *f, struct open_table *table, int found, struct error *err)
{
	const struct member *member = table->segment->member;

	if (found <= 0)
		return found;
	table->key = buf_slice(&table->cursor.key);
	if (member && !member_fact_key(member, f->table, &table->key, &table->key_room))
		return segment_damaged(f->snapshot->store, table->segment, err);
	return slice_compare(slice_head(table->key, f->last.len), buf_slice(&f->last)) <= 0;
}

static int seek_first(const struct facts *f, struct open_table *table, struct error *err)
{
	const struct member *member = table->segment->member;
	struct slice first = buf_slice(&f->first);
	int found = table_seek(
		&table->cursor, f->snapshot->store, table->read, SECTION_FACTS + f->table,
		member ? member_seek_key(member, f->table, first, &table->key_room) : first, err);

	while ((found = arrive(f, table, found, err)) > 0 && slice_compare(table->key, first) < 0)
		found = table_next(&table->cursor, err);
	return found;
}

static int open_segment(struct facts *f, const struct segment *segment, struct error *err)
{
	enum section_id section = SECTION_FACTS + f->table;
	uint32_t live = snapshot_live_lines(f->snapshot, segment);
	AUTO(table_free_p) struct open_table *table = NEW(struct open_table);

	table->segment = segment;
	table->has_dead = live < segment->lines;
	TRY(table_live_part(f->snapshot, segment, f->table, &table->read, err));
	if (!table->read->sections[section].chunks)
		return 0;

	int found = seek_first(f, table, err);

	if (found > 0)
		heap_push(&f->open, TAKE(table));
	return found;
}

/* Opens every segment that may hold a key no greater than the smallest open one. */
static int open_due(struct facts *f, struct error *err)
{
	while (f->waiting.len) {
		const struct segment *segment = *vec_last(&f->waiting);
		const struct open_table *top = heap_top(&f->open);

		if (top) {
			struct key_bound bound = key_bound_of(top->key, 0);

			if (compare_bounds(&segment->facts[f->table].min, &bound) > 0)
				break;
		}
		f->waiting.len--;
		TRY(open_segment(f, segment, err));
	}
	return 0;
}

static int advance(struct facts *f, struct error *err)
{
	struct open_table *top = heap_top(&f->open);

	if (++f->steps % 1024 == 0)
		TRY(cancel_check(err));
	if (top) {
		int found = arrive(f, top, table_next(&top->cursor, err), err);

		TRY(found);
		if (found)
			heap_top_changed(&f->open);
		else
			table_free(heap_pop(&f->open));
	}
	return open_due(f, err);
}

static int next_live(struct facts *f, struct fact *out, struct error *err)
{
	for (;;) {
		TRY(advance(f, err));

		const struct open_table *top = heap_top(&f->open);

		if (!top)
			return 0;

		struct wire value = { top->cursor.value };
		uint64_t line = get_uint(&value);
		const struct member *member = top->segment->member;

		if (value.bad || line >= top->segment->lines ||
		    (member && !member_fact_value(member, f->table, &value.in, &f->room)))
			return segment_damaged(f->snapshot->store, top->segment, err);
		*out = (struct fact){ top->key, value.in, top->segment, (uint32_t)line };
		if (!top->has_dead ||
		    (table_has_claims(f->table)
			     ? claim_live_part(f->snapshot, out, &f->room, &f->loss_time)
			     : !snapshot_is_dead(f->snapshot, top->segment->id, out->line)))
			return 1;
		f->loss_time =
			MAX(f->loss_time, snapshot_death(f->snapshot, top->segment->id + line));
	}
}

static int next_noted(struct facts *f, struct fact *out, struct error *err)
{
	int found = next_live(f, out, err);
	int64_t batch_time = 0;

	if (found > 0 && mtime_would_rise(out->segment->batch_time))
		TRY(line_batch_time(f->snapshot->store, out->segment, out->line, &batch_time, err));
	/* A stand-in (facts/live_part.h) has dropped its dead samples without a trace. */
	mtime_note((struct mtime_inputs){ MAX(batch_time, f->loss_time), .unseen_removals = true });
	return found;
}

/* A store and its archives may each have some samples of one block, under the same key. */
static int next_joined(struct facts *f, struct fact *out, struct error *err)
{
	struct fact *next = &f->joined.next;
	int found = f->joined.has_next ? 1 : next_noted(f, next, err);

	if (found <= 0)
		return found;
	buf_set(&f->joined.key, next->key);
	buf_set(&f->joined.value, next->value);
	*out = *next;
	while ((found = next_noted(f, next, err)) > 0 &&
	       next->segment->member != out->segment->member &&
	       slice_eq(next->key, buf_slice(&f->joined.key)))
		if (!join_blocks(&f->joined.value, next->value))
			return segment_damaged(f->snapshot->store, next->segment, err);
	f->joined.has_next = found > 0;
	out->key = buf_slice(&f->joined.key);
	out->value = buf_slice(&f->joined.value);
	return found < 0 ? found : 1;
}

int facts_next(struct facts *f, struct fact *out, struct error *err)
{
	return f->table == FACT_VALUES && f->snapshot->store->several ? next_joined(f, out, err)
								      : next_noted(f, out, err);
}

int64_t facts_loss_time(const struct facts *f)
{
	return f->loss_time;
}
