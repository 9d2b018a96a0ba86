#include "db/segment/key_table.h"

#include "db/segment/table_columns.h"

/* The last chunk is a guide: the bound of each other chunk's last key. */
enum { CHUNK_BYTES = 4 << 10, COLUMNS_BYTES = 40 << 10 };

/* A guide, or the entries of a chunk that is stored as columns. */
struct kept_chunk {
	struct shared shared;
	struct buf bytes;
};

static record_layout *layout_of(enum section_id id)
{
	return is_fact_section(id) ? fact_layout((enum fact_table)(id - SECTION_FACTS)) : NULL;
}

static void end_chunk(struct table_writer *t)
{
	struct key_bound bound = key_bound_of(buf_slice(&t->last_key), 0);
	bool as_columns = layout_of(t->id) && t->chunk.len >= CHUNK_BYTES &&
			  entries_to_columns(buf_slice(&t->chunk), layout_of(t->id), &t->columns) &&
			  t->columns.len < t->chunk.len / 3 * 2;

	chunk_add(t->out, t->id, buf_slice(as_columns ? &t->columns : &t->chunk), false);
	buf_add(&t->guide, (struct slice){ bound.bytes, BOUND_BYTES });
	t->chunk.len = t->last_key.len = 0;
}

void table_add(struct table_writer *t, struct slice key, struct slice value)
{
	size_t common = slice_common_prefix(buf_slice(&t->last_key), key);

	put_uint(&t->chunk, common);
	put_text(&t->chunk, slice_from(key, common));
	put_text(&t->chunk, value);
	buf_set(&t->last_key, key);
	if (t->chunk.len >= (layout_of(t->id) ? COLUMNS_BYTES : CHUNK_BYTES))
		end_chunk(t);
}

void table_finish(struct table_writer *t)
{
	if (t->chunk.len)
		end_chunk(t);
	if (t->guide.len)
		chunk_add(t->out, t->id, buf_slice(&t->guide), false);
	chunk_end_section(t->out, t->id);
	buf_release(&t->chunk);
	buf_release(&t->columns);
	buf_release(&t->last_key);
	buf_release(&t->guide);
}

void table_cursor_release(struct table_cursor *c)
{
	buf_release(&c->key);
	buf_release(&c->chunk);
	buf_release(&c->columns);
}

static void kept_chunk_free(void *object)
{
	buf_release(&((struct kept_chunk *)object)->bytes);
	free(object);
}

static struct kept_chunk *kept_chunk_new(void)
{
	struct kept_chunk *kept = NEW(struct kept_chunk);

	shared_init(&kept->shared, kept_chunk_free);
	return kept;
}

/* Gives 1 if the chunk was stored as columns. */
static int read_entries(struct table_cursor *c, struct error *err)
{
	TRY(chunk_read(c->store, c->segment, c->id, c->next_chunk, &c->chunk, err));
	if (!chunk_has_columns(buf_slice(&c->chunk)))
		return 0;

	struct buf stored = c->chunk;

	c->chunk = c->columns;
	c->columns = stored;
	return columns_to_entries(buf_slice(&stored), layout_of(c->id), &c->chunk)
		       ? 1
		       : segment_damaged(c->store, c->segment, err);
}

static void enter_chunk(struct table_cursor *c)
{
	c->next_chunk++;
	c->rest = (struct wire){ buf_slice(&c->chunk) };
	c->key.len = 0;
}

/* Claims are looked up one job after another, so what it took long to unpack is cached. */
static int enter_claims(struct table_cursor *c, struct error *err)
{
	struct chunk_key storage;
	struct slice name = chunk_key(&storage, c->segment, c->id, c->next_chunk);
	AUTO_DROP struct kept_chunk *kept = cache_get(store_cache(c->store), name);
	int unpacked = kept ? 0 : read_entries(c, err);

	TRY(unpacked);
	if (kept)
		buf_set(&c->chunk, buf_slice(&kept->bytes));
	if (unpacked) {
		kept = kept_chunk_new();
		buf_set(&kept->bytes, buf_slice(&c->chunk));
		cache_put(store_cache(c->store), name, kept, kept->bytes.cap + sizeof(*kept));
	}
	enter_chunk(c);
	return 0;
}

static bool has_more_chunks(const struct table_cursor *c)
{
	return c->next_chunk + 1 < c->segment->sections[c->id].chunks;
}

/* Moves next_chunk to the first chunk that may hold `key`. */
static int consult_guide(struct table_cursor *c, struct slice key, struct error *err)
{
	uint32_t chunks = c->segment->sections[c->id].chunks - 1;
	struct chunk_key storage;
	struct slice name = chunk_key(&storage, c->segment, c->id, chunks);
	AUTO_DROP struct kept_chunk *guide = cache_get(store_cache(c->store), name);

	if (!guide) {
		guide = kept_chunk_new();
		TRY(chunk_read(c->store, c->segment, c->id, chunks, &guide->bytes, err));
		if (guide->bytes.len != (size_t)chunks * BOUND_BYTES)
			return segment_damaged(c->store, c->segment, err);
		cache_put(store_cache(c->store), name, guide, guide->bytes.cap + sizeof(*guide));
	}

	struct key_bound wanted = key_bound_of(key, 0);

	c->next_chunk = (uint32_t)partition_point(
		i, chunks,
		memcmp(guide->bytes.at + i * BOUND_BYTES, wanted.bytes, BOUND_BYTES) < 0);
	return 0;
}

int table_seek(struct table_cursor *c, struct store *store, const struct segment *segment,
	       enum section_id id, struct slice key, struct error *err)
{
	int found;

	*c = (struct table_cursor){ .key = c->key,
				    .store = store,
				    .segment = segment,
				    .id = id,
				    .chunk = c->chunk,
				    .columns = c->columns };
	if (key.len && segment->sections[id].chunks > 2)
		TRY(consult_guide(c, key, err));
	if (key.len && is_fact_section(id) &&
	    table_has_claims((enum fact_table)(id - SECTION_FACTS)) && has_more_chunks(c))
		TRY(enter_claims(c, err));
	do
		found = table_next(c, err);
	while (found > 0 && slice_compare(buf_slice(&c->key), key) < 0);
	return found;
}

int table_next(struct table_cursor *c, struct error *err)
{
	if (!c->rest.in.len) {
		if (!has_more_chunks(c))
			return 0;
		TRY(read_entries(c, err));
		enter_chunk(c);
	}

	uint64_t common = get_uint(&c->rest);
	struct slice suffix = get_text(&c->rest);

	c->value = get_text(&c->rest);
	if (c->rest.bad || common > c->key.len)
		return segment_damaged(c->store, c->segment, err);
	c->key.len = common;
	buf_add(&c->key, suffix);
	return 1;
}
