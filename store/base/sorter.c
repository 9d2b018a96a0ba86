#include "base/sorter.h"

#include <endian.h>

#include "base/cancel.h"
#include "base/heap.h"
#include "base/spool.h"
#include "base/wire.h"

enum { READ_AHEAD = 32 << 10, CHECK_BYTES = 64 << 10, LONGEST_LENGTHS = 20 };
enum { LEAD_BYTES = 8, MOST_LEADS = 32, FEW_ENTRIES = 4 };

/* A pair in memory. `lead` is the eight bytes of its key by which it is being sorted. */
struct sorter_entry {
	uint64_t lead;
	uint32_t offset, key_len, value_len;
};

/* A sorted stretch of the spool, and its current pair. */
struct sorted_run {
	uint64_t offset, end;
	struct buf ahead;
	size_t used;
	struct slice key, value;
};

struct sorter {
	size_t memory;
	struct buf pairs;
	VEC(struct sorter_entry) entries;
	struct spool spool;
	VEC(struct sorted_run) runs;
	struct heap heap; /* of runs */
	bool reading;
	size_t given;
};

struct sorter *sorter_new(size_t memory)
{
	struct sorter *s = NEW(struct sorter);

	s->memory = memory;
	buf_room(&s->pairs, 1);
	return s;
}

void sorter_free(struct sorter *s)
{
	vec_each(run, &s->runs)
		buf_release(&run->ahead);
	vec_release(&s->runs);
	heap_release(&s->heap);
	vec_release(&s->entries);
	buf_release(&s->pairs);
	spool_release(&s->spool);
	free(s);
}

static struct slice entry_key(const struct sorter *s, const struct sorter_entry *e)
{
	return (struct slice){ s->pairs.at + e->offset, e->key_len };
}

static struct slice entry_value(const struct sorter *s, const struct sorter_entry *e)
{
	return (struct slice){ s->pairs.at + e->offset + e->key_len, e->value_len };
}

static uint64_t lead_of(struct slice key)
{
	uint64_t lead = 0;

	if (key.len >= LEAD_BYTES)
		memcpy(&lead, key.ptr, LEAD_BYTES);
	else if (key.len)
		memcpy(&lead, key.ptr, key.len);
	return be64toh(lead);
}

/* Some entries, and room for as many. */
struct entry_range {
	struct sorter_entry *at, *room;
	size_t count;
};

/* Without a sorter, it goes by the leads alone. */
static inline bool entry_before(const struct sorter *s, const struct sorter_entry *a,
				const struct sorter_entry *b)
{
	if (!s || a->lead != b->lead)
		return a->lead < b->lead;
	return slice_compare(entry_key(s, a), entry_key(s, b)) < 0;
}

/* It is stable, and costs one comparison an item on input that is in order. */
static inline void merge_sort(const struct sorter *s, struct entry_range range)
{
	struct sorter_entry *at = range.at;
	struct sorter_entry *left = range.room;
	size_t count = range.count;

	for (size_t width = 1; width < count; width *= 2) {
		for (size_t start = 0; start + width < count; start += 2 * width) {
			size_t right = start + width;
			size_t end = MIN(right + width, count);

			if (!entry_before(s, &at[right], &at[right - 1]))
				continue;
			memcpy(left, at + start, width * sizeof(*left));
			for (size_t i = 0, out = start; i < width; out++) {
				if (right < end && entry_before(s, &at[right], &left[i]))
					at[out] = at[right++];
				else
					at[out] = left[i++];
			}
		}
	}
}

/*
 * Keys often start alike. So these, which agree in `depth` bytes, are sorted by the next eight, and
 * then each stretch that agrees in those by the eight after them.
 */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_LEADS deep */
static void sort_from(const struct sorter *s, struct entry_range range, size_t depth)
{
	struct sorter_entry *at = range.at;
	bool goes_on = false;

	for (size_t i = 0; i < range.count; i++) {
		if (depth)
			at[i].lead = lead_of(slice_from(entry_key(s, &at[i]), depth));
		goes_on |= at[i].key_len > depth + LEAD_BYTES;
	}
	if (!goes_on || range.count <= FEW_ENTRIES || depth / LEAD_BYTES == MOST_LEADS) {
		merge_sort(s, range);
		return;
	}
	merge_sort(NULL, range);
	for (size_t start = 0, end = 1; start < range.count; start = end++) {
		while (end < range.count && at[end].lead == at[start].lead)
			end++;
		if (end - start > 1)
			sort_from(s, (struct entry_range){ at + start, range.room, end - start },
				  depth + LEAD_BYTES);
	}
}

static void sort_entries(struct sorter *s)
{
	AUTO_FREE struct sorter_entry *room = xrealloc(NULL, s->entries.len, sizeof(*room));

	sort_from(s, (struct entry_range){ s->entries.at, room, s->entries.len }, 0);
}

static int spill(struct sorter *s, struct error *err)
{
	uint64_t start = spool_size(&s->spool);

	TRY(cancel_check(err));
	sort_entries(s);
	vec_each(e, &s->entries) {
		put_uint(&s->spool.tail, e->key_len);
		put_uint(&s->spool.tail, e->value_len);
		buf_add(&s->spool.tail, entry_key(s, e));
		buf_add(&s->spool.tail, entry_value(s, e));
		TRY(spool_drain(&s->spool, err));
	}
	vec_push(&s->runs, (struct sorted_run){ .offset = start, .end = spool_size(&s->spool) });
	s->entries.len = s->pairs.len = 0;
	return 0;
}

int sorter_add(struct sorter *s, struct slice key, struct slice value, struct error *err)
{
	struct sorter_entry e = { lead_of(key), (uint32_t)s->pairs.len, (uint32_t)key.len,
				  (uint32_t)value.len };

	buf_add(&s->pairs, key);
	buf_add(&s->pairs, value);
	vec_push(&s->entries, e);
	if (s->pairs.len / CHECK_BYTES != e.offset / CHECK_BYTES)
		TRY(cancel_check(err));
	return s->pairs.len + s->entries.len * 2 * sizeof(e) > s->memory ? spill(s, err) : 0;
}

/* Points `in` at the run's unread bytes: at least `need` of them, if it has that many. */
static int run_fill(struct sorter *s, struct sorted_run *run, size_t need, struct wire *in,
		    struct error *err)
{
	if (run->ahead.len - run->used < need) {
		size_t n = MIN(MAX(need, READ_AHEAD), run->end - run->offset);

		buf_consume(&run->ahead, run->used);
		run->used = 0;
		TRY(spool_read(&s->spool, run->offset, buf_room(&run->ahead, n), n, err));
		run->ahead.len += n;
		run->offset += n;
	}
	*in = (struct wire){ slice_from(buf_slice(&run->ahead), run->used) };
	return 0;
}

static int run_next(struct sorter *s, struct sorted_run *run, struct error *err)
{
	struct wire in;

	TRY(run_fill(s, run, LONGEST_LENGTHS, &in, err));
	if (!in.in.len)
		return 0;

	size_t key_len = get_uint(&in);
	size_t value_len = get_uint(&in);

	run->used = run->ahead.len - in.in.len;
	TRY(run_fill(s, run, key_len + value_len, &in, err));
	run->key = get_bytes(&in, key_len);
	run->value = get_bytes(&in, value_len);
	run->used += key_len + value_len;
	return 1;
}

static bool run_before(const void *a, const void *b)
{
	int order = slice_compare(((const struct sorted_run *)a)->key,
				  ((const struct sorted_run *)b)->key);

	return order ? order < 0 : a < b;
}

static int start_reading(struct sorter *s, struct error *err)
{
	s->reading = true;
	s->heap.before = run_before;
	if (!s->runs.len) {
		sort_entries(s);
		return 0;
	}
	TRY(spill(s, err));
	vec_release(&s->entries);
	buf_release(&s->pairs);
	vec_each(run, &s->runs) {
		int found = run_next(s, run, err);

		TRY(found);
		if (found)
			heap_push(&s->heap, run);
	}
	return 0;
}

int sorter_next(struct sorter *s, struct slice *key, struct slice *value, struct error *err)
{
	if (!s->reading) {
		TRY(start_reading(s, err));
	} else if (heap_top(&s->heap)) {
		int found = run_next(s, heap_top(&s->heap), err);

		TRY(found);
		if (found)
			heap_top_changed(&s->heap);
		else
			heap_pop(&s->heap);
	}
	if (s->given % 4096 == 0)
		TRY(cancel_check(err));

	const struct sorted_run *top = heap_top(&s->heap);

	if (top) {
		*key = top->key;
		*value = top->value;
	} else if (s->given < s->entries.len) {
		*key = entry_key(s, &s->entries.at[s->given]);
		*value = entry_value(s, &s->entries.at[s->given]);
	} else {
		return 0;
	}
	s->given++;
	return 1;
}
