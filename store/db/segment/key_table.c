#include "db/segment/key_table.h"

#include "db/segment/segment_hashes.h"
#include "db/segment/table_columns.h"

/* The last chunk is a guide: the bound of each other chunk's last key. */
enum { CHUNK_BYTES = 4 << 10, COLUMNS_BYTES = 40 << 10, SHORTCUT_STEP = 16 };

/* A guide, or the entries of a chunk that is stored as columns. */
struct kept_chunk {
	struct shared shared;
	struct buf bytes;
	/* After every SHORTCUT_STEP entries: the last one's key, and where the next starts. */
	VEC(struct shortcut { uint32_t offset, key_start, key_len; }) shortcuts;
	struct buf keys;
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

	hashes_add_key(&t->out->hashes, t->id, key);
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
	shared_drop(TAKE(c->kept));
}

static void kept_chunk_free(void *object)
{
	struct kept_chunk *kept = object;

	buf_release(&kept->bytes);
	vec_release(&kept->shortcuts);
	buf_release(&kept->keys);
	free(kept);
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

static struct slice shortcut_key(const struct kept_chunk *kept, size_t index)
{
	const struct shortcut *shortcut = &kept->shortcuts.at[index];

	return (struct slice){ kept->keys.at + shortcut->key_start, shortcut->key_len };
}

/* Copies the chunk that the cursor has just entered, and goes through it. */
static int keep_entries(struct table_cursor *c, struct kept_chunk *kept, struct error *err)
{
	buf_set(&kept->bytes, c->rest.in);
	for (uint32_t entries = 1; c->rest.in.len; entries++) {
		TRY(table_next(c, err));
		if (entries % SHORTCUT_STEP)
			continue;
		vec_push(&kept->shortcuts,
			 (struct shortcut){ (uint32_t)(kept->bytes.len - c->rest.in.len),
					    (uint32_t)kept->keys.len, (uint32_t)c->key.len });
		buf_add(&kept->keys, buf_slice(&c->key));
	}
	return 0;
}

/*
 * Claims are looked up one job after another, so what it took long to unpack is cached. Moves to
 * shortly before `key`.
 */
static int enter_claims(struct table_cursor *c, struct slice key, struct error *err)
{
	struct chunk_key storage;
	struct slice name = chunk_key(&storage, c->segment, c->id, c->next_chunk);
	AUTO_DROP struct kept_chunk *kept = cache_get(store_cache(c->store), name);
	int unpacked = kept ? 0 : read_entries(c, err);

	TRY(unpacked);
	enter_chunk(c);
	if (unpacked) {
		kept = kept_chunk_new();
		TRY(keep_entries(c, kept, err));
		cache_put(store_cache(c->store), name, kept,
			  sizeof(*kept) + kept->bytes.cap + kept->keys.cap +
				  kept->shortcuts.cap * sizeof(struct shortcut));
	}
	if (!kept)
		return 0;

	size_t passed = partition_point(i, kept->shortcuts.len,
					slice_compare(shortcut_key(kept, i), key) < 0);

	buf_set(&c->key, passed ? shortcut_key(kept, passed - 1) : S(""));
	c->rest.in = slice_from(buf_slice(&kept->bytes),
				passed ? kept->shortcuts.at[passed - 1].offset : 0);
	c->kept = TAKE(kept);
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

	shared_drop(c->kept);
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
		TRY(enter_claims(c, key, err));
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
