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
		     "%s: the store is damaged in the segment of lines %" PRIu64 " to %" PRIu64,
		     store_path(store), segment->id + 1, segment->id + segment->lines);
}

static bool extract(struct slice value, const struct segment *segment, enum section_id id,
		    uint32_t index, struct buf *out)
{
	const struct section *section = &segment->sections[id];
	struct wire directory = { slice_from(value,
					     section->offset + (size_t)index * OFFSET_BYTES) };
	uint64_t start = get_fixed(&directory, OFFSET_BYTES);
	uint64_t end = get_fixed(&directory, OFFSET_BYTES);

	if (directory.bad || index >= section->chunks || start + CHECKSUM_BYTES > end ||
	    end > section->offset)
		return false;

	struct wire chunk = { slice_between(value.ptr + start, value.ptr + end - CHECKSUM_BYTES) };
	struct wire sum = { slice_from(value, end - CHECKSUM_BYTES) };

	if (get_fixed(&sum, CHECKSUM_BYTES) != checksum(segment, id, index, chunk.in))
		return false;
	out->len = 0;
	pack_get(&chunk, out);
	return !chunk.bad;
}

/* The value lasts as long as `txn`, which starts as zero. It is empty if it is missing. */
static int find_value(const struct segment *segment, struct txn *txn, struct slice *value,
		      struct error *err)
{
	*value = buf_slice(&segment->copy);
	if (segment->young)
		return 0;
	TRY(txn_begin(segment->volume->env, txn, err));
	return txn_get(txn, SPACE_CHUNKS, (struct key){ segment->id }, value, err);
}

int chunk_read(struct store *store, const struct segment *segment, enum section_id id,
	       uint32_t index, struct buf *out, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct slice value;

	TRY(find_value(segment, &txn, &value, err));
	return extract(value, segment, id, index, out) ? 0 : segment_damaged(store, segment, err);
}

int segment_value(struct store *store, const struct segment *segment, struct buf *out,
		  struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct slice value;

	TRY(find_value(segment, &txn, &value, err));
	if (value.len != segment_stored_bytes(segment))
		return segment_damaged(store, segment, err);
	buf_set(out, value);
	return 0;
}

void segment_put(struct changes *changes, const struct segment *segment, struct slice value)
{
	AUTO_BUF descriptor = { 0 };

	segment_encode(&descriptor, segment);
	changes_put(changes, SPACE_SEGMENTS, (struct key){ segment->id }, buf_slice(&descriptor));
	if (value.len)
		changes_put(changes, SPACE_CHUNKS, (struct key){ segment->id }, value);
}
