#include "db/scan.h"

#include "db/chunk.h"
#include "db/column.h"

static int damaged(const struct scan *scan, struct error *err)
{
	return segment_damaged(scan->snapshot->store, scan->segment, err);
}

static int read_chunk(struct scan *scan, enum section_id id, uint32_t index, struct wire *out,
		      struct error *err)
{
	TRY(chunk_read(scan->snapshot->store, scan->segment, id, index, &scan->chunk, err));
	*out = (struct wire){ buf_slice(&scan->chunk) };
	return 0;
}

void scan_segment(struct scan *scan, const struct segment *segment)
{
	if (scan->segment == segment)
		return;
	scan->segment = segment;
	for (int c = 0; c < COLUMN_COUNT; c++)
		scan->columns[c].page_plus_one = 0;
	scan->extents.len = 0;
	if (!scan->block_starts.len)
		return;
	for (int i = 0; i < HELD_BLOCKS; i++)
		shared_drop(TAKE(scan->held[i]));
	shared_drop(scan->header.block);
	shared_drop(scan->message.block);
	scan->header = scan->message = (struct recent_string){ 0 };
	scan->block_starts.len = 0;
}

void scan_release(struct scan *scan)
{
	scan_segment(scan, NULL);
	for (int c = 0; c < COLUMN_COUNT; c++)
		free(scan->columns[c].values);
	vec_release(&scan->extents);
	vec_release(&scan->block_starts);
	buf_release(&scan->decoded);
	buf_release(&scan->chunk);
	buf_release(&scan->scratch);
}

/* Checked once here, so that callers can use the values as indexes. */
static bool page_is_sane(const struct scan *scan, enum column column, const uint32_t *values,
			 uint32_t count)
{
	uint32_t limit;
	uint32_t mask = UINT32_MAX;
	uint32_t beyond = 0;

	if (column == COLUMN_HEADER)
		limit = scan->segment->headers;
	else if (column == COLUMN_MESSAGE)
		limit = scan->segment->messages;
	else if (column == COLUMN_HOST)
		limit = intern_count(&scan->snapshot->hosts->names);
	else if (column == COLUMN_FLAGS)
		limit = LEVEL_COUNT, mask = FLAG_LEVEL;
	else
		return true;
	for (uint32_t i = 0; i < count; i++)
		beyond |= (values[i] & mask) >= limit;
	return !beyond;
}

int scan_load_page(struct scan *scan, enum column column, uint32_t page, struct error *err)
{
	uint32_t count = segment_page_lines(scan->segment, page);
	struct wire in;

	if (!scan->columns[column].values)
		scan->columns[column].values = xmalloc(PAGE_LINES * sizeof(uint32_t));

	uint32_t *values = scan->columns[column].values;

	scan->columns[column].page_plus_one = 0;
	TRY(read_chunk(scan, SECTION_COLUMNS + column, page, &in, err));
	if (!column_decode(in.in, values, count, &scan->scratch) ||
	    !page_is_sane(scan, column, values, count))
		return damaged(scan, err);
	scan->columns[column].page_plus_one = page + 1;
	return 0;
}

int scan_extents(struct scan *scan, struct error *err)
{
	uint64_t start = 0;
	struct wire in;

	if (scan->extents.len)
		return 0;
	TRY(read_chunk(scan, SECTION_EXTENTS, 0, &in, err));
	while (in.in.len) {
		struct extent extent = { .start = (uint32_t)start };

		extent.count = (uint32_t)get_uint(&in);
		extent.source = (uint32_t)get_uint(&in);
		extent.file = (uint32_t)get_uint(&in);
		extent.number = get_uint(&in);
		start += extent.count;
		in.bad |= extent.source >= scan->snapshot->source_count;
		vec_push(&scan->extents, extent);
	}
	if (!in.bad && start == scan->segment->lines)
		return 0;
	scan->extents.len = 0;
	return damaged(scan, err);
}

int scan_extent_of(struct scan *scan, uint32_t line, const struct extent **out, struct error *err)
{
	TRY(scan_extents(scan, err));
	*out = &scan->extents.at[partition_point(
		i, scan->extents.len,
		scan->extents.at[i].start + scan->extents.at[i].count <= line)];
	return 0;
}

int scan_hosts(struct scan *scan, struct wire *runs, struct error *err)
{
	return read_chunk(scan, SECTION_HOSTS, 0, runs, err);
}

int scan_has_host(struct scan *scan, const uint8_t *wanted, struct error *err)
{
	uint32_t hosts = intern_count(&scan->snapshot->hosts->names);
	struct wire runs;

	TRY(scan_hosts(scan, &runs, err));
	for (struct range run = { 0 }; get_run(&runs, &run, hosts);)
		if (memchr(wanted + run.start, 1, run.end - run.start))
			return 1;
	return runs.bad ? damaged(scan, err) : 0;
}

static int load_block_starts(struct scan *scan, struct error *err)
{
	const struct segment *segment = scan->segment;
	uint32_t blocks = segment->sections[SECTION_BLOCKS].chunks;
	uint64_t start = 0;
	struct wire in;

	if (scan->block_starts.len)
		return 0;
	TRY(read_chunk(scan, SECTION_BLOCK_STARTS, 0, &in, err));
	vec_push(&scan->block_starts, 0);
	while (in.in.len) {
		start += (uint32_t)get_uint(&in);
		vec_push(&scan->block_starts, (uint32_t)start);
	}
	if (in.bad || scan->block_starts.len != (size_t)blocks + 1 ||
	    start != segment->headers + segment->messages) {
		scan->block_starts.len = 0;
		return damaged(scan, err);
	}
	memset(buf_room(&scan->decoded, blocks), 0, blocks);
	return 0;
}

static void block_free(void *object)
{
	buf_release(&((struct block *)object)->text);
	free(object);
}

static int decode_block(struct scan *scan, uint32_t index, const struct block **out,
			struct error *err)
{
	uint32_t first = scan->block_starts.at[index];
	uint32_t count = scan->block_starts.at[index + 1] - first;
	AUTO_DROP struct block *block = xmalloc(sizeof(*block) + (count + 1) * sizeof(uint32_t));

	*block = (struct block){ .index = index, .first = first, .count = count };
	shared_init(&block->shared, block_free);
	TRY(chunk_read(scan->snapshot->store, scan->segment, SECTION_BLOCKS, index, &block->text,
		       err));

	struct slice rest = buf_slice(&block->text);
	struct slice string;

	block->starts[0] = 0;
	for (uint32_t i = 1; i <= count; i++) {
		if (!slice_cut(&rest, '\n', &string))
			return damaged(scan, err);
		block->starts[i] = (uint32_t)(block->text.len - rest.len);
	}
	if (rest.len)
		return damaged(scan, err);
	*out = TAKE(block);
	return 0;
}

/* A long scan uses most blocks once, so it caches only those that it comes back for. */
static int fetch_block(struct scan *scan, uint32_t index, const struct block **out,
		       struct error *err)
{
	struct cache *cache = store_cache(scan->snapshot->store);
	struct chunk_key storage;
	struct slice key = chunk_key(&storage, scan->segment, SECTION_BLOCKS, index);

	*out = cache_get(cache, key);
	if (*out)
		return 0;
	TRY(decode_block(scan, index, out, err));
	if (scan->total_decoded++ < HELD_BLOCKS || scan->decoded.at[index])
		cache_put(cache, key, *out, (*out)->text.cap + (*out)->count * sizeof(uint32_t));
	scan->decoded.at[index] = true;
	return 0;
}

int scan_block(struct scan *scan, uint32_t index, const struct block **out, struct error *err)
{
	const struct block **slot = &scan->held[index % HELD_BLOCKS];

	if (!*slot || (*slot)->index != index) {
		TRY(load_block_starts(scan, err));
		shared_drop(TAKE(*slot));
		TRY(fetch_block(scan, index, slot, err));
	}
	*out = *slot;
	return 0;
}

static int find_string(struct scan *scan, uint32_t id, struct recent_string *string,
		       struct error *err)
{
	const struct block *block = string->block;

	if (!block || id - block->first >= block->count) {
		TRY(load_block_starts(scan, err));

		size_t index = partition_point(i, scan->block_starts.len - 1,
					       scan->block_starts.at[i + 1] <= id);

		TRY(scan_block(scan, (uint32_t)index, &block, err));
		shared_drop(string->block);
		string->block = shared_hold(block);
	}

	const uint32_t *start = &block->starts[id - block->first];

	string->text = (struct slice){ block->text.at + start[0], start[1] - start[0] };
	string->id_plus_one = id + 1;
	return 0;
}

static int find_header(struct scan *scan, uint32_t id, struct error *err)
{
	TRY(find_string(scan, id, &scan->header, err));

	struct slice text = scan->header.text;

	scan->hole_count = 0;
	for (uint32_t i = 0; i < text.len && scan->hole_count < MAX_HOLES; i++)
		if ((unsigned char)text.ptr[i] <= HOLE_FRACTION)
			scan->holes[scan->hole_count++] = i;
	return 0;
}

static int add_fraction(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	uint32_t flags;
	uint32_t nanos;

	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	TRY(scan_value(scan, COLUMN_NANOS, line, &nanos, err));

	/* Writes all nine digits, three at a time, and keeps those that the line had. */
	const uint32_t groups[] = { nanos / 1000000 % 1000, nanos / 1000 % 1000, nanos % 1000 };
	char *at = buf_room(out, 16);

	for (size_t g = 0; g < 3; g++, at += 3) {
		at[0] = (char)('0' + groups[g] / 100);
		at[1] = (char)('0' + groups[g] / 10 % 10);
		at[2] = (char)('0' + groups[g] % 10);
	}
	out->len += MIN((flags & FLAG_DIGITS) >> FLAG_DIGITS_SHIFT, 9);
	if (flags & FLAG_ZULU)
		buf_addc(out, 'Z');
	return 0;
}

static int add_header(struct scan *scan, uint32_t line, uint32_t id, struct buf *out,
		      struct error *err)
{
	if (scan->header.id_plus_one != id + 1)
		TRY(find_header(scan, id, err));

	struct slice text = scan->header.text;
	const char *done = text.ptr;

	for (uint32_t i = 0; i < scan->hole_count; i++) {
		const char *hole = text.ptr + scan->holes[i];
		uint32_t host;

		buf_add(out, slice_between(done, hole));
		done = hole + 1;
		if (*hole == HOLE_FRACTION) {
			TRY(add_fraction(scan, line, out, err));
			continue;
		}
		TRY(scan_value(scan, COLUMN_HOST, line, &host, err));
		buf_add(out, intern_text(&scan->snapshot->hosts->names, host));
	}
	buf_add(out, slice_between(done, slice_end(text) - 1));
	return 0;
}

int scan_line(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	uint32_t header;
	uint32_t message;

	TRY(scan_value(scan, COLUMN_HEADER, line, &header, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));
	if (header)
		TRY(add_header(scan, line, header, out, err));
	message += scan->segment->headers;
	if (scan->message.id_plus_one != message + 1)
		TRY(find_string(scan, message, &scan->message, err));
	buf_add(out, scan->message.text);
	return 0;
}
