#include "db/segment/token_filter.h"

#include "base/wire.h"
#include "db/codec/bits.h"
#include "db/segment/segment_reader.h"

/* A chunk covers 2^13 keys and holds about 2^7 entries. */
enum { KEY_BITS = 13, CHUNK_ENTRIES = 128, MAX_CHUNKS = 1 << 18, DIGIT_BITS = 11 };
/* So keys lie about 2^6 apart, and a Rice code of that order suits their gaps. */
enum { GAP_BITS = 6 };

static uint32_t key_of(uint32_t hash, uint32_t chunks)
{
	return (uint32_t)((uint64_t)hash * (chunks << KEY_BITS) >> 32);
}

static unsigned block_bits(const struct segment *segment)
{
	uint32_t blocks = segment->sections[SECTION_BLOCKS].chunks;

	return blocks ? bit_width(blocks - 1) : 0;
}

struct filter_entry *filter_sort(struct filter_entry *from, struct filter_entry *to, size_t count,
				 uint32_t keys)
{
	enum { DIGITS = 1 << DIGIT_BITS };

	for (unsigned shift = 0; shift < 32 && (keys - 1) >> shift; shift += DIGIT_BITS) {
		uint32_t starts[DIGITS + 1] = { 0 };
		struct filter_entry *sorted = to;

		for (size_t i = 0; i < count; i++)
			starts[(from[i].hash >> shift) % DIGITS + 1]++;
		for (size_t d = 0; d < DIGITS; d++)
			starts[d + 1] += starts[d];
		for (size_t i = 0; i < count; i++)
			to[starts[(from[i].hash >> shift) % DIGITS]++] = from[i];
		to = from;
		from = sorted;
	}
	return from;
}

static inline void put_pair(struct bit_writer *w, uint32_t gap, uint32_t block, unsigned width)
{
	put_rice(w, gap, GAP_BITS);
	put_bits(w, block, width);
}

void filter_write(struct chunk_writer *out, struct filter_entry *entries, size_t count)
{
	uint32_t chunks = (uint32_t)MIN(count / CHUNK_ENTRIES + 1, MAX_CHUNKS);
	AUTO_FREE struct filter_entry *spare = xrealloc(NULL, count, sizeof(*spare));
	unsigned width = block_bits(&out->segment);
	AUTO_BUF bytes = { 0 };
	struct bit_writer w = { &bytes };

	vec_reserve(&out->hashes, count);
	for (size_t i = 0; i < count; i++) {
		out->hashes.at[out->hashes.len++] = entries[i].hash;
		entries[i].hash = key_of(entries[i].hash, chunks);
	}

	const struct filter_entry *sorted = filter_sort(entries, spare, count, chunks << KEY_BITS);

	for (size_t c = 0, i = 0; c < chunks; c++) {
		struct filter_entry last = { (uint32_t)c << KEY_BITS, UINT32_MAX };

		for (; i < count && sorted[i].hash >> KEY_BITS == c; last = sorted[i++])
			if (sorted[i].hash != last.hash || sorted[i].place != last.place)
				put_pair(&w, sorted[i].hash - last.hash, sorted[i].place, width);
		end_bits(&w);
		chunk_add(out, SECTION_FILTER, buf_slice(&bytes), true);
		bytes.len = 0;
	}
	chunk_end_section(out, SECTION_FILTER);
}

void filter_blocks_release(struct filter_blocks *blocks)
{
	vec_release(&blocks->list);
	buf_release(&blocks->scratch);
	chunk_window_release(&blocks->window);
}

static uint32_t chunk_of(const struct segment *segment, uint32_t hash)
{
	return key_of(hash, segment->sections[SECTION_FILTER].chunks) >> KEY_BITS;
}

/*
 * With a cold cache, asks the disk for the next segments' chunks together. That is for those which
 * the index across segments does not cover, as a search passes over most of the others.
 */
static void look_ahead(const struct snapshot *snapshot, const struct segment *segment,
		       uint32_t hash, struct filter_blocks *blocks)
{
	enum { STRIDE = 8, AT_ONCE = 128 };

	if (segment->id < blocks->looked_ahead)
		return;

	size_t at = snapshot_find(snapshot, segment->id);
	size_t covered = snapshot_next_covered(snapshot, at);
	bool cold =
		at < covered && !chunk_is_cached(segment, SECTION_FILTER, chunk_of(segment, hash));

	for (size_t end = MIN(at + (cold ? AT_ONCE : STRIDE), covered); at < end; at++) {
		segment = snapshot->segments.at[at];
		if (cold)
			chunk_prefetch(segment, SECTION_FILTER, chunk_of(segment, hash));
		blocks->looked_ahead = segment->id + segment->lines;
	}
}

/* False at damage. */
static bool list_blocks(const struct segment *segment, uint32_t wanted,
			struct filter_blocks *blocks)
{
	struct bit_reader r = { blocks->scratch.at, 0, blocks->scratch.len * 8 };
	unsigned width = block_bits(segment);
	uint64_t key = wanted >> KEY_BITS << KEY_BITS;

	while (key <= wanted) {
		key += skip_zero_bits(&r) << GAP_BITS;
		if (r.at++ >= r.end) /* those zeros only filled the last byte */
			break;
		key += get_bits(&r, GAP_BITS);

		uint64_t block = get_bits(&r, width);

		if (r.at > r.end || block >= segment->sections[SECTION_BLOCKS].chunks)
			return false;
		if (key == wanted)
			vec_push(&blocks->list, (uint32_t)block);
	}
	return true;
}

int filter_find(const struct snapshot *snapshot, const struct segment *segment, uint32_t hash,
		struct filter_blocks *blocks, struct error *err)
{
	uint32_t wanted = key_of(hash, segment->sections[SECTION_FILTER].chunks);

	blocks->list.len = 0;
	look_ahead(snapshot, segment, hash, blocks);
	blocks->window.segment = NULL;
	if (!chunk_window_read(&blocks->window, segment, SECTION_FILTER, wanted >> KEY_BITS,
			       &blocks->scratch) ||
	    !list_blocks(segment, wanted, blocks))
		return segment_damaged(snapshot->store, segment, err);
	return 0;
}

int filter_find_number(struct scan *scan, struct slice token, struct filter_blocks *blocks,
		       struct error *err)
{
	uint32_t length = crowd_of(token);
	uint64_t key = crowd_key(token);

	TRY(filter_find(scan->snapshot, scan->segment, filter_hash(token), blocks, err));
	if (!length)
		return 0;
	TRY(scan_block_list(scan, err));
	vec_each(crowd, &scan->crowds)
		if (crowd->length == length && crowd->least <= key && key <= crowd->greatest)
			vec_push(&blocks->list, crowd->block);
	return 0;
}
