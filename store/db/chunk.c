#include "db/chunk.h"

#include <inttypes.h>

#include "db/internal.h"
#include "db/pack.h"

enum { OFFSET_BYTES = 4, CHECKSUM_BYTES = 4 };

/* Seeded with the chunk's place, so that a damaged directory cannot pass off another chunk. */
static uint32_t checksum(const struct segment *segment, enum section_id id, uint32_t index,
			 struct slice bytes)
{
	return (uint32_t)slice_hash(bytes, segment->salt + ((uint64_t)id << 32 | index));
}

void chunk_writer_release(struct chunk_writer *w)
{
	buf_release(&w->value);
	vec_release(&w->starts);
}

void chunk_add(struct chunk_writer *w, enum section_id id, struct slice bytes, bool plain)
{
	size_t start = w->value.len;

	pack_put(&w->value, bytes, plain);

	struct slice stored = slice_from(buf_slice(&w->value), start);

	put_fixed(&w->value, checksum(&w->segment, id, (uint32_t)w->starts.len, stored),
		  CHECKSUM_BYTES);
	vec_push(&w->starts, (uint32_t)start);
}

void chunk_end_section(struct chunk_writer *w, enum section_id id)
{
	uint32_t end = (uint32_t)w->value.len;

	if (!w->starts.len)
		return;
	w->segment.sections[id] = (struct section){ end, (uint32_t)w->starts.len };
	vec_each(start, &w->starts)
		put_fixed(&w->value, *start, OFFSET_BYTES);
	put_fixed(&w->value, end, OFFSET_BYTES);
	w->starts.len = 0;
}

void chunk_report(struct store *store, const struct segment *segment, struct error *err)
{
	error_format(err, EIO,
		     "%s: the store is damaged in the segment of lines %" PRIu64 " to %" PRIu64
		     "; `tallyfs check` says what that touches",
		     store_path(store), segment->id + 1, segment->id + segment->lines);
}

struct extraction {
	const struct segment *segment;
	enum section_id id;
	uint32_t index;
	struct buf *out;
};

static bool extract(struct slice value, void *context)
{
	const struct extraction *x = context;
	const struct section *section = &x->segment->sections[x->id];
	struct wire directory = { slice_from(value,
					     section->offset + (size_t)x->index * OFFSET_BYTES) };
	uint64_t start = get_fixed(&directory, OFFSET_BYTES);
	uint64_t end = get_fixed(&directory, OFFSET_BYTES);

	if (directory.bad || x->index >= section->chunks || start + CHECKSUM_BYTES > end ||
	    end > section->offset)
		return false;

	struct wire chunk = { slice_between(value.ptr + start, value.ptr + end - CHECKSUM_BYTES) };
	struct wire sum = { slice_from(value, end - CHECKSUM_BYTES) };

	if (get_fixed(&sum, CHECKSUM_BYTES) != checksum(x->segment, x->id, x->index, chunk.in))
		return false;
	x->out->len = 0;
	pack_get(&chunk, x->out);
	return !chunk.bad;
}

static bool copy_value(struct slice value, void *context)
{
	const struct extraction *x = context;
	size_t size = segment_stored_bytes(x->segment);

	buf_set(x->out, slice_head(value, size));
	return value.len == size;
}

static int use_value(struct store *store, bool (*use)(struct slice value, void *context),
		     struct extraction *x, struct error *err)
{
	const struct segment *segment = x->segment;
	AUTO_TXN txn = { 0 };

	if (!segment->young)
		TRY(txn_begin(segment->volume->env, &txn, err));
	if (segment->young ? use(buf_slice(&segment->copy), x)
			   : txn_use_chunks(&txn, segment->id, use, x))
		return 0;
	return segment_damaged(store, segment, err);
}

int chunk_read(struct store *store, const struct segment *segment, enum section_id id,
	       uint32_t index, struct buf *out, struct error *err)
{
	return use_value(store, extract, &(struct extraction){ segment, id, index, out }, err);
}

int segment_value(struct store *store, const struct segment *segment, struct buf *out,
		  struct error *err)
{
	return use_value(store, copy_value, &(struct extraction){ segment, .out = out }, err);
}

void segment_load_copy(struct txn *txn, struct segment *segment)
{
	txn_use_chunks(txn, segment->id, copy_value,
		       &(struct extraction){ segment, .out = &segment->copy });
}

void segment_put(struct changes *changes, const struct segment *segment, struct slice value)
{
	AUTO_BUF descriptor = { 0 };

	segment_encode(&descriptor, segment);
	changes_put(changes, SPACE_SEGMENTS, (struct key){ segment->id }, buf_slice(&descriptor));
	if (value.len)
		changes_put(changes, SPACE_CHUNKS, (struct key){ segment->id }, value);
}
