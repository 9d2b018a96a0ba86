#include "db/segment/segment_reader.h"

#include "base/vectorised.h"
#include "db/codec/column.h"
#include "db/codec/extents.h"
#include "db/segment/blocks_in_use.h"
#include "db/segment/chunk.h"
#include "db/segment/guess_blocks.h"
#include "db/snapshot/volume.h"

enum { FEW_BLOCKS = 2 << 20 }; /* bytes */

static int damaged(const struct scan *scan, struct error *err)
{
	return segment_damaged(scan->snapshot->store, scan->segment, err);
}

static int read_into(struct scan *scan, enum section_id id, uint32_t index, struct buf *out,
		     struct error *err)
{
	return chunk_window_read(&scan->windows[id], scan->segment, id, index, out)
		       ? 0
		       : damaged(scan, err);
}

int scan_chunk(struct scan *scan, enum section_id id, uint32_t index, struct wire *out,
	       struct error *err)
{
	TRY(read_into(scan, id, index, &scan->chunk, err));
	*out = (struct wire){ buf_slice(&scan->chunk) };
	return 0;
}

void scan_segment(struct scan *scan, const struct segment *segment)
{
	if (scan->segment == segment)
		return;
	scan->segment = segment;
	for (int id = 0; id < SECTION_FACTS; id++)
		scan->windows[id].segment = NULL;
	for (int c = 0; c < COLUMN_COUNT; c++)
		scan->columns[c] = (struct scan_column){ scan->columns[c].values };
	scan->extents.len = scan->templates.len = 0;
	if (!scan->block_starts.len)
		return;
	shared_drop(TAKE(scan->header.in.block));
	for (size_t i = 0; i < MIN(scan->block_pages.len, HELD_BLOCKS); i++)
		shared_drop(TAKE(scan->held[i]));
	scan->last = (struct scan_item){ 0 };
	scan->header.id = scan->header.in.count = 0;
	scan->block_starts.len = 0;
}

void scan_release(struct scan *scan)
{
	scan_segment(scan, NULL);
	for (int id = 0; id < SECTION_FACTS; id++)
		chunk_window_release(&scan->windows[id]);
	for (int c = 0; c < COLUMN_COUNT; c++)
		free(scan->columns[c].values);
	vec_release(&scan->crowds);
	vec_release(&scan->extents);
	vec_release(&scan->templates);
	free(scan->message_templates);
	vec_release(&scan->block_starts);
	vec_release(&scan->block_pages);
	vec_release(&scan->block_letters);
	buf_release(&scan->decoded);
	buf_release(&scan->chunk);
	vec_release(&scan->block_near);
	buf_release(&scan->spelled.text);
	vec_release(&scan->spelled.starts);
	buf_release(&scan->string);
	buf_release(&scan->batch);
	buf_release(&scan->lines);
	buf_release(&scan->header.room);
}

const struct snapshot *scan_own_snapshot(const struct scan *scan)
{
	return scan->segment->member ? scan->segment->member->snapshot : scan->snapshot;
}

const uint32_t *scan_host_map(const struct scan *scan)
{
	return scan->segment->member ? scan->segment->member->hosts.to : NULL;
}

/* No value of the column, or level of a flag, is this large. Times have no limit. */
static uint32_t column_limit(const struct scan *scan, enum column column)
{
	switch (column) {
	case COLUMN_HEADER:
		return scan->segment->headers;
	case COLUMN_MESSAGE:
		return scan->segment->messages;
	case COLUMN_HOST:
		return scan_own_snapshot(scan)->host_count;
	case COLUMN_FLAGS:
		return LEVEL_COUNT;
	case COLUMN_LENGTH:
		return (uint32_t)MIN(scan->segment->bytes, 2 * LINE_LIMIT) + 1;
	default:
		return 0;
	}
}

/* Checked once here, so that callers can use the values as indexes. */
VECTORISED static bool page_is_sane(const struct scan *scan, enum column column,
				    const uint32_t *values, uint32_t count)
{
	uint32_t mask = column == COLUMN_FLAGS ? FLAG_LEVEL : UINT32_MAX;
	uint32_t most = 0;

	if (column == COLUMN_NANOS || column == COLUMN_SECONDS)
		return true;
#pragma GCC unroll 4
	for (uint32_t i = 0; i < count; i++)
		most = MAX(most, values[i] & mask);
	return most < column_limit(scan, column);
}

int scan_match(struct scan *scan, enum column column, uint32_t page, struct range lines,
	       const void *marks, uint64_t *bits, struct error *err)
{
	struct wire in;

	TRY(scan_chunk(scan, SECTION_COLUMNS + column, page, &in, err));
	if (!column_match(in.in,
			  (struct page_part){ segment_page_lines(scan->segment, page), lines },
			  (struct value_marks){ marks, column_limit(scan, column) }, bits))
		return damaged(scan, err);
	return 0;
}

/* A page that is slow to decode, in the store's cache. */
struct decoded_page {
	struct shared shared;
	uint32_t values[PAGE_LINES];
};

/* A scan that jumps, as from one of a job's lines to the next, is likely to be back. */
static int decode_part(struct scan *scan, enum column column, uint32_t page, struct range lines,
		       uint32_t *values, struct error *err)
{
	struct page_part part = { segment_page_lines(scan->segment, page), lines };
	struct cache *cache = store_cache(scan->snapshot->store);
	struct chunk_key storage;
	struct slice key = chunk_key(&storage, scan->segment, SECTION_COLUMNS + column, page);
	bool jumps = page != scan->columns[column].next_page;
	AUTO_DROP struct decoded_page *kept = jumps ? cache_get(cache, key) : NULL;
	size_t bytes = (lines.end - lines.start) * sizeof(*values);
	struct wire in;

	scan->columns[column].next_page = page + 1;
	if (kept) {
		memcpy(values + lines.start, kept->values + lines.start, bytes);
		return 0;
	}
	TRY(scan_chunk(scan, SECTION_COLUMNS + column, page, &in, err));
	if (!column_decode(in.in, values, part) ||
	    !page_is_sane(scan, column, values + lines.start, lines.end - lines.start))
		return damaged(scan, err);
	if (jumps && lines.end - lines.start == part.count && *in.in.ptr & CODED_PREDICTED) {
		kept = xmalloc(sizeof(*kept));
		shared_init(&kept->shared, free);
		memcpy(kept->values, values, bytes);
		cache_put(cache, key, kept, sizeof(*kept));
	}
	return 0;
}

static int read_part(struct scan *scan, enum column column, uint32_t page, struct range lines,
		     uint32_t *values, struct error *err)
{
	TRY(decode_part(scan, column, page, lines, values, err));

	const uint32_t *map = column == COLUMN_HOST ? scan_host_map(scan) : NULL;

	for (uint32_t i = lines.start; map && i < lines.end; i++)
		values[i] = map[values[i]];
	return 0;
}

int scan_load_part(struct scan *scan, enum column column, uint32_t page, struct range lines,
		   struct error *err)
{
	struct scan_column *c = &scan->columns[column];
	uint32_t count = lines.end - lines.start;

	if (!c->values)
		c->values = xmalloc((PAGE_LINES + COLUMN_SLACK) * sizeof(*c->values));
	c->page_plus_one = c->part_plus_one = 0;
	TRY(read_part(scan, column == COLUMN_TEMPLATE ? COLUMN_MESSAGE : column, page, lines,
		      c->values, err));
	if (column == COLUMN_TEMPLATE)
		TRY(scan_message_templates(scan, c->values + lines.start, count,
					   c->values + lines.start, err));
	*(count == segment_page_lines(scan->segment, page) ? &c->page_plus_one
							   : &c->part_plus_one) = page + 1;
	c->part = lines;
	return 0;
}

int scan_load_page(struct scan *scan, enum column column, uint32_t page, struct error *err)
{
	return scan_load_part(scan, column, page,
			      (struct range){ 0, segment_page_lines(scan->segment, page) }, err);
}

static int decode_extents(struct scan *scan, struct error *err)
{
	struct extent_coder coder = { 0 };
	struct wire in;

	TRY(scan_chunk(scan, SECTION_EXTENTS, 0, &in, err));
	while (in.in.len) {
		struct extent extent = get_extent(&coder, &in);

		in.bad |= extent.source >= scan_own_snapshot(scan)->source_count;
		vec_push(&scan->extents, extent);
	}
	if (!in.bad && coder.lines == scan->segment->lines)
		return 0;
	scan->extents.len = 0;
	return damaged(scan, err);
}

/* The extents of a segment with many small files, in the store's cache. */
struct decoded_extents {
	struct shared shared;
	size_t count;
	struct extent at[];
};

static int load_extents(struct scan *scan, struct error *err)
{
	enum { WORTH_KEEPING = 64, DECODED = 1 }; /* the section's only chunk has the index 0 */
	struct cache *cache = store_cache(scan->snapshot->store);
	struct chunk_key storage;
	struct slice key = chunk_key(&storage, scan->segment, SECTION_EXTENTS, DECODED);
	AUTO_DROP struct decoded_extents *kept = cache_get(cache, key);

	if (kept) {
		vec_reserve(&scan->extents, kept->count);
		memcpy(scan->extents.at, kept->at, kept->count * sizeof(*kept->at));
		scan->extents.len = kept->count;
		return 0;
	}
	TRY(decode_extents(scan, err));
	if (scan->extents.len < WORTH_KEEPING)
		return 0;

	size_t bytes = scan->extents.len * sizeof(*kept->at);

	kept = xmalloc(sizeof(*kept) + bytes);
	shared_init(&kept->shared, free);
	kept->count = scan->extents.len;
	memcpy(kept->at, scan->extents.at, bytes);
	cache_put(cache, key, kept, sizeof(*kept) + bytes);
	return 0;
}

int scan_extents(struct scan *scan, struct error *err)
{
	if (scan->extents.len)
		return 0;
	TRY(load_extents(scan, err));
	for (size_t i = 0; scan->segment->member && i < scan->extents.len; i++)
		scan->extents.at[i].source += scan->segment->member->first_source;
	return 0;
}

int scan_extent_of(struct scan *scan, uint32_t line, const struct extent **out, struct error *err)
{
	TRY(scan_extents(scan, err));
	*out = &scan->extents.at[partition_point(
		i, scan->extents.len,
		scan->extents.at[i].start + scan->extents.at[i].count <= line)];
	return 0;
}

int scan_pages_between(struct scan *scan, uint32_t first, uint32_t last, uint64_t *pages,
		       struct error *err)
{
	struct wire in;

	TRY(scan_chunk(scan, SECTION_PAGE_TIMES, 0, &in, err));
	*pages = 0;
	for (uint32_t page = 0; page < segment_pages(scan->segment); page++) {
		uint64_t latest = get_uint(&in);
		uint64_t earliest = latest - get_uint(&in);

		*pages |= (uint64_t)(earliest <= last && first <= latest) << page;
	}
	return in.bad ? damaged(scan, err) : 0;
}

/* Those of the last block so far. */
static void get_crowds(struct scan *scan, struct wire *in)
{
	for (uint64_t lengths = get_uint(in); lengths; lengths &= lengths - 1) {
		struct token_crowd crowd = { (uint32_t)scan->block_pages.len - 1,
					     (uint32_t)__builtin_ctzll(lengths) };

		crowd.least = get_uint(in);
		crowd.greatest = crowd.least + get_uint(in);
		vec_push(&scan->crowds, crowd);
	}
}

int scan_block_list(struct scan *scan, struct error *err)
{
	const struct segment *segment = scan->segment;
	uint32_t blocks = segment->sections[SECTION_BLOCKS].chunks;
	uint64_t start = 0;
	struct wire in;

	if (scan->block_starts.len)
		return 0;
	if (scan_chunk(scan, SECTION_BLOCK_STARTS, 0, &in, err) < 0) {
		if (!scan->salvages)
			return -EIO;
		guess_block_starts(scan);
		in = (struct wire){ buf_slice(&scan->chunk) };
	}
	vec_push(&scan->block_starts, 0);
	scan->block_pages.len = scan->block_letters.len = scan->crowds.len = 0;
	while (in.in.len) {
		start += (uint32_t)get_uint(&in);
		vec_push(&scan->block_starts, (uint32_t)start);
		vec_push(&scan->block_pages, get_uint(&in));
		vec_push(&scan->block_letters, (uint32_t)get_uint(&in));
		get_crowds(scan, &in);
	}
	if (in.bad || scan->block_starts.len != (size_t)blocks + 1 ||
	    start != segment->headers + segment->messages) {
		scan->block_starts.len = 0;
		return damaged(scan, err);
	}
	memset(buf_room(&scan->decoded, blocks), 0, blocks);
	scan->block_near.len = 0;
	for (uint32_t index = 0; index < blocks; index++)
		while (scan->block_near.len << NEAR_BITS < scan->block_starts.at[index + 1])
			vec_push(&scan->block_near, index);
	return 0;
}

static int decode_block(struct scan *scan, uint32_t index, const struct packed_block **out,
			struct error *err)
{
	AUTO_DROP struct packed_block *block = block_new();

	block->index = index;
	block->pages = scan->block_pages.at[index];
	block->first = scan->block_starts.at[index];
	block->count = scan->block_starts.at[index + 1] - block->first;
	TRY(read_into(scan, SECTION_BLOCKS, index, &block->text, err));
	TRY(read_into(scan, SECTION_VARIABLES, index, &block->numbers, err));
	if (!block->count || !block_decode(block))
		return damaged(scan, err);
	*out = block_put_in_use(TAKE(block), scan->segment);
	return 0;
}

/* A long scan uses most blocks once, so it caches only those that it comes back for. */
static int fetch_block(struct scan *scan, uint32_t index, const struct packed_block **out,
		       struct error *err)
{
	struct cache *cache = store_cache(scan->snapshot->store);
	struct chunk_key storage;
	struct slice key = chunk_key(&storage, scan->segment, SECTION_BLOCKS, index);

	*out = cache_get(cache, key);
	if (*out)
		return 0;
	*out = block_in_use(scan->segment, index);
	if (!*out)
		TRY(decode_block(scan, index, out, err));
	if (scan->total_decoded < FEW_BLOCKS || scan->decoded.at[index])
		cache_put(cache, key, *out, block_cost(*out));
	scan->total_decoded += block_cost(*out);
	scan->decoded.at[index] = true;
	return 0;
}

int scan_packed_block(struct scan *scan, uint32_t index, const struct packed_block **out,
		      struct error *err)
{
	const struct packed_block **slot = &scan->held[index % HELD_BLOCKS];

	if (!*slot || (*slot)->index != index) {
		TRY(scan_block_list(scan, err));
		scan->last = (struct scan_item){ 0 };
		scan->loads++;
		shared_drop(TAKE(*slot));
		TRY(fetch_block(scan, index, slot, err));
	}
	*out = *slot;
	return 0;
}

void scan_drop_blocks_before(struct scan *scan, uint32_t page)
{
	for (size_t i = 0; scan->block_starts.len && i < MIN(scan->block_pages.len, HELD_BLOCKS);
	     i++) {
		if (!scan->held[i] || scan->held[i]->pages >> page)
			continue;
		scan->last = (struct scan_item){ 0 };
		shared_drop(TAKE(scan->held[i]));
	}
}

int scan_packed_block_of(struct scan *scan, uint32_t string, const struct packed_block **out,
			 struct error *err)
{
	TRY(scan_block_list(scan, err));

	uint32_t index = scan->block_near.at[string >> NEAR_BITS];

	while (scan->block_starts.at[index + 1] <= string)
		index++;
	return scan_packed_block(scan, index, out, err);
}
