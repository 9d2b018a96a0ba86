#include "db/facts.h"

#include "base/cancel.h"
#include "base/heap.h"
#include "db/table.h"

struct facts {
	const struct snapshot *snapshot;
	enum fact_table table;
	struct buf first, last;
	VEC(const struct segment *) waiting; /* by their smallest key, which comes last */
	struct heap open;                    /* of table cursors */
	size_t steps;
	int64_t loss_time;
};

static int compare_bounds(const struct key_bound *a, const struct key_bound *b)
{
	return memcmp(a->bytes, b->bytes, BOUND_BYTES);
}

static int smallest_last(const void *a, const void *b, void *facts)
{
	enum fact_table table = ((struct facts *)facts)->table;

	return compare_bounds(&(*(const struct segment *const *)b)->facts[table].min,
			      &(*(const struct segment *const *)a)->facts[table].min);
}

static bool cursor_before(const void *a, const void *b)
{
	const struct table_cursor *x = a;
	const struct table_cursor *y = b;
	int order = slice_compare(buf_slice(&x->key), buf_slice(&y->key));

	return order ? order < 0 : x->segment->id < y->segment->id;
}

struct facts *facts_open(const struct snapshot *snapshot, enum fact_table table, struct slice first,
			 struct slice last)
{
	struct facts *f = NEW(struct facts);
	struct key_bound low = key_bound_of(first, 0);
	struct key_bound high = key_bound_of(last, (char)0xff);

	f->snapshot = snapshot;
	f->table = table;
	f->open.before = cursor_before;
	buf_add(&f->first, first);
	buf_add(&f->last, last);
	vec_each(at, &snapshot->segments) {
		const struct segment *segment = *at;

		if (segment->sections[SECTION_FACTS + table].chunks &&
		    compare_bounds(&segment->facts[table].max, &low) >= 0 &&
		    compare_bounds(&segment->facts[table].min, &high) <= 0)
			vec_push(&f->waiting, segment);
	}
	if (f->waiting.len > 1)
		qsort_r(f->waiting.at, f->waiting.len, sizeof(const struct segment *),
			smallest_last, f);
	return f;
}

static void cursor_free(struct table_cursor *cursor)
{
	table_cursor_release(cursor);
	free(cursor);
}

void facts_close(struct facts *f)
{
	vec_each(cursor, &f->open.items)
		cursor_free(*cursor);
	vec_release(&f->open.items);
	vec_release(&f->waiting);
	buf_release(&f->first);
	buf_release(&f->last);
	free(f);
}

static bool in_range(const struct facts *f, const struct table_cursor *cursor)
{
	return slice_compare(slice_head(buf_slice(&cursor->key), f->last.len),
			     buf_slice(&f->last)) <= 0;
}

/* Opens every segment that may hold a key no greater than the smallest open one. */
static int open_due(struct facts *f, struct error *err)
{
	while (f->waiting.len) {
		const struct segment *segment = *vec_last(&f->waiting);
		const struct table_cursor *top = heap_top(&f->open);

		if (top) {
			struct key_bound bound = key_bound_of(buf_slice(&top->key), 0);

			if (compare_bounds(&segment->facts[f->table].min, &bound) > 0)
				break;
		}

		struct table_cursor *cursor = NEW(struct table_cursor);
		int found = table_seek(cursor, f->snapshot->store, segment,
				       SECTION_FACTS + f->table, buf_slice(&f->first), err);

		f->waiting.len--;
		if (found > 0 && in_range(f, cursor))
			heap_push(&f->open, cursor);
		else
			cursor_free(cursor);
		TRY(found);
	}
	return 0;
}

static int advance(struct facts *f, struct error *err)
{
	struct table_cursor *top = heap_top(&f->open);

	if (++f->steps % 1024 == 0)
		TRY(cancel_check(err));
	if (top) {
		int found = table_next(top, err);

		TRY(found);
		if (found && in_range(f, top))
			heap_top_changed(&f->open);
		else
			cursor_free(heap_pop(&f->open));
	}
	return open_due(f, err);
}

int facts_next(struct facts *f, struct fact *out, struct error *err)
{
	for (;;) {
		TRY(advance(f, err));

		const struct table_cursor *top = heap_top(&f->open);

		if (!top)
			return 0;

		struct wire value = { top->value };
		uint64_t line = get_uint(&value);

		if (value.bad || line >= top->segment->lines)
			return segment_damaged(f->snapshot->store, top->segment, err);
		*out = (struct fact){ buf_slice(&top->key), value.in, top->segment,
				      (uint32_t)line };
		if (!snapshot_is_dead(f->snapshot, top->segment->id, out->line))
			return 1;
		f->loss_time =
			MAX(f->loss_time, snapshot_death(f->snapshot, top->segment->id + line));
	}
}

int64_t facts_loss_time(const struct facts *f)
{
	return f->loss_time;
}
