#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { GROUP = 64, CACHED_SLOTS = 2048, CACHE_LINE = 64 };

struct intern_slot {
	uint32_t hash;
	uint32_t id_plus_one;
};

void intern_release(struct interner *in)
{
	buf_release(&in->text);
	vec_release(&in->ends);
	vec_release(&in->borrowed);
	free(in->slots);
	*in = (struct interner){ 0 };
}

void intern_clear(struct interner *in)
{
	if (in->ends.len)
		memset(in->slots, 0, in->slot_count * sizeof(*in->slots));
	in->text.len = in->ends.len = in->borrowed.len = 0;
}

static void resize(struct interner *in, size_t count)
{
	struct intern_slot *slots = xrealloc(NULL, count, sizeof(*slots));

	/* A fresh page from calloc() would fault twice, as a slot is read before it is written. */
	memset(slots, 0, count * sizeof(*slots));
	for (size_t i = 0; i < in->slot_count; i++) {
		if (!in->slots[i].id_plus_one)
			continue;
		size_t at = in->slots[i].hash & (count - 1);

		while (slots[at].id_plus_one)
			at = (at + 1) & (count - 1);
		slots[at] = in->slots[i];
	}
	free(in->slots);
	in->slots = slots;
	in->slot_count = count;
}

void intern_reserve(struct interner *in, size_t count)
{
	size_t slots = MAX(64, in->slot_count);

	while (slots < count * 2)
		slots *= 2;
	if (slots > in->slot_count)
		resize(in, slots);
}

static inline uint32_t hash_of(struct slice text)
{
	return (uint32_t)XXH3_64bits(text.len ? text.ptr : "", text.len);
}

static inline struct intern_slot *probe(const struct interner *in, struct slice text, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct intern_slot *slot = &in->slots[at & (in->slot_count - 1)];

		if (!slot->id_plus_one ||
		    (slot->hash == hash && slice_eq(intern_text(in, slot->id_plus_one - 1), text)))
			return slot;
	}
}

uint32_t intern_again(struct interner *in, struct slice text)
{
	size_t end = intern_bytes(in) + text.len + 1;

	if (end > UINT32_MAX)
		out_of_memory();
	if (in->borrows) {
		vec_push(&in->borrowed, text.ptr);
	} else {
		buf_add(&in->text, text);
		buf_addc(&in->text, '\n');
	}
	vec_push(&in->ends, (uint32_t)end);
	return intern_count(in) - 1;
}

static inline uint32_t add(struct interner *in, struct slice text, uint32_t hash)
{
	if (in->ends.len * 2 >= in->slot_count)
		intern_reserve(in, in->ends.len + 1);

	struct intern_slot *slot = probe(in, text, hash);

	if (!slot->id_plus_one)
		*slot = (struct intern_slot){ hash, intern_again(in, text) + 1 };
	return slot->id_plus_one - 1;
}

static inline uint32_t find(const struct interner *in, struct slice text, uint32_t hash)
{
	return in->slot_count ? probe(in, text, hash)->id_plus_one - 1 : INTERN_NONE;
}

uint32_t intern(struct interner *in, struct slice text)
{
	return add(in, text, hash_of(text));
}

uint32_t intern_find(const struct interner *in, struct slice text)
{
	return find(in, text, hash_of(text));
}

/* The first string with this hash, or INTERN_NONE. */
static inline uint32_t likely_id(const struct interner *in, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		const struct intern_slot *slot = &in->slots[at & (in->slot_count - 1)];

		if (!slot->id_plus_one || slot->hash == hash)
			return slot->id_plus_one - 1;
	}
}

/*
 * Hashes up to GROUP strings. A lookup in a large table misses the cache three times, for the slot,
 * the end and the text, so this takes each step for all strings at once. Returns a bit for each
 * string that equals the one before it, and needs no lookup.
 */
static uint64_t prepare(const struct interner *in, const struct slice *texts, size_t count,
			uint32_t *hashes)
{
	uint64_t repeats = 0;
	bool large = in->slot_count > CACHED_SLOTS;
	uint32_t ids[GROUP];
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		if (i && slice_eq(texts[i], texts[i - 1])) {
			repeats |= (uint64_t)1 << i;
			continue;
		}
		hashes[i] = hash_of(texts[i]);
		if (large)
			__builtin_prefetch(&in->slots[hashes[i] & (in->slot_count - 1)]);
	}
	for (size_t i = 0; large && i < count; i++) {
		ids[found] = repeats >> i & 1 ? INTERN_NONE : likely_id(in, hashes[i]);
		if (ids[found] != INTERN_NONE)
			__builtin_prefetch(&in->ends.at[ids[found++]]);
	}
	for (size_t i = 0; i < found; i++) {
		struct slice text = intern_text(in, ids[i]);

		__builtin_prefetch(text.ptr);
		__builtin_prefetch(text.ptr + MIN(text.len, CACHE_LINE));
	}
	return repeats;
}

void intern_many(struct interner *in, const struct slice *texts, size_t count, uint32_t *ids)
{
	uint64_t repeats = 0;

	for (size_t i = 0; i < count; i++, repeats >>= 1) {
		if (i % GROUP == 0)
			repeats = prepare(in, texts + i, MIN(count - i, GROUP), ids + i);
		ids[i] = repeats & 1 ? ids[i - 1] : add(in, texts[i], ids[i]);
	}
}

size_t intern_lines(struct interner *in, struct slice *text, uint32_t ids[INTERN_AT_ONCE])
{
	struct slice lines[INTERN_AT_ONCE];
	size_t count = 0;

	while (count < INTERN_AT_ONCE && slice_next(text, '\n', &lines[count]))
		count++;
	intern_many(in, lines, count, ids);
	return count;
}

void intern_find_many(const struct interner *in, const struct slice *texts, size_t count,
		      uint32_t *ids)
{
	uint64_t repeats = 0;

	for (size_t i = 0; i < count; i++, repeats >>= 1) {
		if (i % GROUP == 0)
			repeats = prepare(in, texts + i, MIN(count - i, GROUP), ids + i);
		ids[i] = repeats & 1 ? ids[i - 1] : find(in, texts[i], ids[i]);
	}
}
