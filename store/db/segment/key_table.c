#include "db/segment/key_table.h"

/* The last chunk is a guide: the bound of each other chunk's last key. */
enum { CHUNK_BYTES = 4 << 10 };

struct guide {
	struct shared shared;
	struct buf bounds;
};

static void end_chunk(struct table_writer *t)
{
	struct key_bound bound = key_bound_of(buf_slice(&t->last_key), 0);

	chunk_add(t->out, t->id, buf_slice(&t->chunk), false);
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
	if (t->chunk.len >= CHUNK_BYTES)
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
	buf_release(&t->last_key);
	buf_release(&t->guide);
}

void table_cursor_release(struct table_cursor *c)
{
	buf_release(&c->key);
	buf_release(&c->chunk);
}

static void guide_free(void *object)
{
	buf_release(&((struct guide *)object)->bounds);
	free(object);
}

/* Moves next_chunk to the first chunk that may hold `key`. */
static int consult_guide(struct table_cursor *c, struct slice key, struct error *err)
{
	uint32_t chunks = c->segment->sections[c->id].chunks - 1;
	struct chunk_key storage;
	struct slice name = chunk_key(&storage, c->segment, c->id, chunks);
	AUTO_DROP struct guide *guide = cache_get(store_cache(c->store), name);

	if (!guide) {
		guide = NEW(struct guide);
		shared_init(&guide->shared, guide_free);
		TRY(chunk_read(c->store, c->segment, c->id, chunks, &guide->bounds, err));
		if (guide->bounds.len != (size_t)chunks * BOUND_BYTES)
			return segment_damaged(c->store, c->segment, err);
		cache_put(store_cache(c->store), name, guide, guide->bounds.cap + sizeof(*guide));
	}

	struct key_bound wanted = key_bound_of(key, 0);

	c->next_chunk = (uint32_t)partition_point(
		i, chunks,
		memcmp(guide->bounds.at + i * BOUND_BYTES, wanted.bytes, BOUND_BYTES) < 0);
	return 0;
}

int table_seek(struct table_cursor *c, struct store *store, const struct segment *segment,
	       enum section_id id, struct slice key, struct error *err)
{
	int found;

	*c = (struct table_cursor){
		.key = c->key, .store = store, .segment = segment, .id = id, .chunk = c->chunk
	};
	if (key.len && segment->sections[id].chunks > 2)
		TRY(consult_guide(c, key, err));
	do
		found = table_next(c, err);
	while (found > 0 && slice_compare(buf_slice(&c->key), key) < 0);
	return found;
}

int table_next(struct table_cursor *c, struct error *err)
{
	if (!c->rest.in.len) {
		if (c->next_chunk + 1 >= c->segment->sections[c->id].chunks)
			return 0;
		TRY(chunk_read(c->store, c->segment, c->id, c->next_chunk++, &c->chunk, err));
		c->rest = (struct wire){ buf_slice(&c->chunk) };
		c->key.len = 0;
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
