#include "base/sorter.h"

#include <endian.h>

#include "base/cancel.h"
#include "base/heap.h"
#include "base/spool.h"
#include "base/wire.h"

enum { READ_AHEAD = 32 << 10, CHECK_BYTES = 64 << 10, LONGEST_LENGTHS = 20 };
enum { LEAD_BYTES = 8, BYTE_VALUES = 256, FEW_ENTRIES = 24, MOST_STEPS = 48 };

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
	uint64_t lead; /* the first eight bytes of that key */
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

	if (key.len >= LEAD_BYTES) {
		memcpy(&lead, key.ptr, LEAD_BYTES);
		return be64toh(lead);
	}
	for (size_t i = 0; i < key.len; i++)
		lead |= (uint64_t)(unsigned char)key.ptr[i] << 8 * (LEAD_BYTES - 1 - i);
	return lead;
}

/* Some entries, and room for as many. */
struct entry_range {
	struct sorter_entry *at, *room;
	size_t count;
};

static inline bool entry_before(const struct sorter *s, const struct sorter_entry *a,
				const struct sorter_entry *b)
{
	if (a->lead != b->lead)
		return a->lead < b->lead;
	return slice_compare(entry_key(s, a), entry_key(s, b)) < 0;
}

/* It is stable, and costs one comparison an item on input that is in order. */
static void merge_sort(const struct sorter *s, struct entry_range range)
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

static void insertion_sort(const struct sorter *s, struct entry_range range)
{
	for (size_t i = 1; i < range.count; i++) {
		struct sorter_entry entry = range.at[i];
		size_t to = i;

		for (; to && entry_before(s, &entry, &range.at[to - 1]); to--)
			range.at[to] = range.at[to - 1];
		range.at[to] = entry;
	}
}

/* Deals the entries out by one byte of their leads, and keeps their order otherwise. */
static void deal(struct entry_range range, unsigned shift, uint32_t ends[BYTE_VALUES])
{
	uint32_t start = 0;

	for (size_t i = 0; i < range.count; i++)
		ends[(uint8_t)(range.at[i].lead >> shift)]++;
	for (unsigned byte = 0; byte < BYTE_VALUES; byte++) {
		start += ends[byte];
		ends[byte] = start - ends[byte];
	}
	for (size_t i = 0; i < range.count; i++)
		range.room[ends[(uint8_t)(range.at[i].lead >> shift)]++] = range.at[i];
	memcpy(range.at, range.room, range.count * sizeof(*range.at));
}

/* Moves the leads on to the bytes from `depth` on. False if no key is that long. */
static bool load_leads(const struct sorter *s, struct entry_range range, size_t depth)
{
	bool goes_on = false;

	for (struct sorter_entry *e = range.at; e < range.at + range.count; e++) {
		e->lead = lead_of(slice_from(entry_key(s, e), depth));
		goes_on |= e->key_len > depth;
	}
	return goes_on;
}

/* The bits in which some leads differ. */
static uint64_t varying_bits(struct entry_range range)
{
	uint64_t bits = 0;

	for (size_t i = 1; i < range.count; i++)
		bits |= range.at[i].lead ^ range.at[0].lead;
	return bits;
}

/*
 * For keys that agree in `depth` bytes. They are dealt out by the first byte in which they differ,
 * and then each part is sorted in the same way, until it is small.
 */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep */
static void sort_from(const struct sorter *s, struct entry_range range, size_t depth,
		      unsigned steps)
{
	uint64_t bits = 0;

	while (range.count > FEW_ENTRIES && steps++ < MOST_STEPS && !(bits = varying_bits(range)) &&
	       load_leads(s, range, depth += LEAD_BYTES))
		continue;
	if (!bits) {
		(range.count > FEW_ENTRIES ? merge_sort : insertion_sort)(s, range);
		return;
	}

	uint32_t ends[BYTE_VALUES] = { 0 };

	deal(range, (63 - (unsigned)__builtin_clzll(bits)) / 8 * 8, ends);
	for (uint32_t byte = 0, start = 0; byte < BYTE_VALUES; start = ends[byte++])
		if (ends[byte] - start > 1)
			sort_from(s,
				  (struct entry_range){ range.at + start, range.room,
							ends[byte] - start },
				  depth, steps);
}

static bool is_in_order(const struct sorter *s)
{
	for (size_t i = 1; i < s->entries.len; i++)
		if (entry_before(s, &s->entries.at[i], &s->entries.at[i - 1]))
			return false;
	return true;
}

static void sort_entries(struct sorter *s)
{
	if (is_in_order(s))
		return;

	AUTO_FREE struct sorter_entry *room = xrealloc(NULL, s->entries.len, sizeof(*room));

	sort_from(s, (struct entry_range){ s->entries.at, room, s->entries.len }, 0, 0);
}

static int spill(struct sorter *s, struct error *err)
{
	uint64_t start = spool_size(&s->spool);

	TRY(cancel_check(err));
	sort_entries(s);
	vec_each(e, &s->entries) {
		put_uint(&s->spool.tail, e->key_len);
		put_uint(&s->spool.tail, e->value_len);
		buf_add(&s->spool.tail, (struct slice){ s->pairs.at + e->offset,
							(size_t)e->key_len + e->value_len });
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
	run->lead = lead_of(run->key);
	run->used += key_len + value_len;
	return 1;
}

static bool run_before(const void *left, const void *right)
{
	const struct sorted_run *a = left;
	const struct sorted_run *b = right;

	if (a->lead != b->lead)
		return a->lead < b->lead;

	int order = slice_compare(a->key, b->key);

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
