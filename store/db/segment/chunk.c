#include "db/segment/chunk.h"

#include <inttypes.h>

#include "db/codec/pack.h"
#include "db/snapshot/volume.h"

enum { OFFSET_BYTES = 4, CHECKSUM_BYTES = 4 };
enum {
	LISTED_AT_ONCE = 64,
	SMALL_SECTION = 6 << 10,
	SMALL_COLUMN = 16 << 10,
	MOST_AHEAD = 16 << 10,
	LARGEST_KEPT = 64 << 10
};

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
	vec_release(&w->hashes);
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

void chunks_add(struct chunk_writer *w, enum section_id id, struct slice bytes,
		const uint32_t *ends, size_t count)
{
	for (size_t i = 0; i < count; i++)
		chunk_add(w, id, slice_from(slice_head(bytes, ends[i]), i ? ends[i - 1] : 0), true);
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
	const struct member *member = segment->member;
	uint64_t id = segment->id - (member ? member->first_line : 0);

	error_format(err, EIO,
		     "%s: the store is damaged in the segment of lines %" PRIu64 " to %" PRIu64
		     "; `tallyfs check` says what that touches",
		     store_path(member ? member->store : store), id + 1, id + segment->lines);
}

/* Some of the segment's value, valid until `room` changes. Empty if it cannot be read. */
static struct slice value_part(const struct segment *segment, uint64_t offset, size_t size,
			       struct buf *room)
{
	room->len = 0;
	if (!segment->place) {
		struct slice part = slice_head(slice_from(buf_slice(&segment->copy), offset), size);

		return part.len == size ? part : S("");
	}

	struct env *env = segment->volume->env;
	char *out = buf_room(room, size);

	if (segment->resident ? env_copy_at(env, segment->place + offset, out, size)
			      : env_read_at(env, segment->place + offset, out, size))
		room->len = size;
	return buf_slice(room);
}

/* The same, but always in `out`. */
static void copy_part(const struct segment *segment, uint64_t offset, size_t size, struct buf *out)
{
	struct slice part = value_part(segment, offset, size, out);

	if (!segment->place)
		buf_add(out, part);
}

/* Whoever reads a column or text is likely to read much of the segment. */
static void note_residence(const struct segment *segment)
{
	if (segment->place && !segment->resident &&
	    env_is_resident(segment->volume->env, segment->place, segment_stored_bytes(segment)))
		((struct segment *)segment)->resident = true;
}

void chunks_warm(const struct snapshot *snapshot)
{
	enum { MOST_BYTES = 32 << 20, MOST_SEGMENTS = 256 };
	size_t count = snapshot->segments.len;

	for (size_t i = 0, bytes = 0; i < MIN(count, MOST_SEGMENTS) && bytes < MOST_BYTES; i++) {
		const struct segment *segment = snapshot->segments.at[count - 1 - i];

		bytes += segment_stored_bytes(segment);
		note_residence(segment);
		if (segment->resident)
			env_map_now(segment->volume->env, segment->place,
				    segment_stored_bytes(segment));
	}
}

void chunk_window_release(struct chunk_window *w)
{
	buf_release(&w->directory_room);
	buf_release(&w->room);
}

static uint32_t start_of(const struct chunk_window *w, uint32_t index)
{
	struct wire entry = { slice_from(w->directory, (size_t)(index - w->first) * OFFSET_BYTES) };

	return (uint32_t)get_fixed(&entry, OFFSET_BYTES);
}

static bool lists(const struct chunk_window *w, uint32_t index)
{
	return index >= w->first && index - w->first + 1 < w->directory.len / OFFSET_BYTES;
}

/* Sections lie one after another, each ending with its directory. */
static uint32_t section_start(const struct segment *segment, enum section_id id)
{
	uint32_t start = 0;

	for (const struct section *other = segment->sections;
	     other < segment->sections + SECTION_COUNT; other++)
		if (other->chunks && other->offset < segment->sections[id].offset)
			start = MAX(start, other->offset + (other->chunks + 1) * OFFSET_BYTES);
	return start;
}

static bool load_directory(struct chunk_window *w, const struct segment *segment,
			   enum section_id id, uint32_t index)
{
	const struct section *section = &segment->sections[id];

	if (index >= section->chunks)
		return false;
	if (w->segment == segment && w->id == id && lists(w, index))
		return true;
	w->segment = segment;
	w->id = id;
	w->first = index - index % LISTED_AT_ONCE;
	w->in_a_row = 0;

	/* A small section comes with its directory, as one read costs more than copying it. */
	size_t entries = MIN(section->chunks - w->first, LISTED_AT_ONCE) + 1;
	uint32_t before = section->offset - section_start(segment, id);
	bool is_column = id >= SECTION_COLUMNS && id < SECTION_FACTS;

	if (is_column || id == SECTION_BLOCK_STARTS)
		note_residence(segment);
	if (w->first || segment->resident || before > (is_column ? SMALL_COLUMN : SMALL_SECTION))
		before = 0;

	struct slice both =
		value_part(segment, section->offset - before + (uint64_t)w->first * OFFSET_BYTES,
			   before + entries * OFFSET_BYTES, &w->directory_room);

	w->start = section->offset - before;
	w->bytes = slice_head(both, before);
	w->directory = slice_from(both, before);
	return w->directory.len;
}

/* Empty if the directory is damaged. */
static struct range place_of(const struct chunk_window *w, uint32_t index)
{
	struct range place = { start_of(w, index), start_of(w, index + 1) };

	return place.start < place.end && place.end <= w->segment->sections[w->id].offset
		       ? place
		       : (struct range){ 0 };
}

/* Chunks that are read one after another are read ahead, further and further. */
static struct slice load_chunk(struct chunk_window *w, uint32_t index)
{
	struct range place = place_of(w, index);
	uint32_t start = place.start;
	uint32_t end = place.end;
	uint32_t limit = w->segment->sections[w->id].offset;

	if (!end)
		return S("");
	w->in_a_row = index == w->last + 1 && !w->segment->resident ? w->in_a_row + 1 : 0;
	w->last = index;
	if (start < w->start || end - w->start > w->bytes.len) {
		uint64_t ahead = MIN((uint64_t)w->in_a_row * 4 * (end - start), MOST_AHEAD);

		w->start = start;
		w->bytes = value_part(w->segment, start, MIN(end + ahead, limit) - start, &w->room);
	}
	return slice_head(slice_from(w->bytes, start - w->start), end - start);
}

/* The chunk's packed bytes, if their checksum is right. */
static struct wire checked(struct slice chunk, const struct segment *segment, enum section_id id,
			   uint32_t index)
{
	struct slice packed = slice_head(chunk, chunk.len - MIN(chunk.len, CHECKSUM_BYTES));
	struct wire sum = { slice_from(chunk, packed.len) };

	return (struct wire){ packed, !packed.len || get_fixed(&sum, CHECKSUM_BYTES) !=
							     checksum(segment, id, index, packed) };
}

bool chunk_window_read(struct chunk_window *w, const struct segment *segment, enum section_id id,
		       uint32_t index, struct buf *out)
{
	struct slice stored = load_directory(w, segment, id, index) ? load_chunk(w, index) : S("");
	struct wire chunk = checked(stored, segment, id, index);

	out->len = 0;
	if (!chunk.bad)
		pack_get(&chunk, out);
	if (w->room.cap > LARGEST_KEPT) {
		buf_release(&w->room);
		w->bytes.len = 0;
	}
	return !chunk.bad;
}

struct slice chunk_window_take(struct chunk_window *w, const struct segment *segment,
			       enum section_id id, uint32_t index, struct buf *room)
{
	struct range place =
		load_directory(w, segment, id, index) ? place_of(w, index) : (struct range){ 0 };

	room->len = 0;
	buf_room(room, place.end - place.start + TEXT_SLACK);
	copy_part(segment, place.start, place.end - place.start, room);

	struct wire chunk = checked(buf_slice(room), segment, id, index);
	uint64_t head = get_uint(&chunk);

	return !chunk.bad && head == chunk.in.len * 2 ? chunk.in : S("");
}

void chunk_window_expect(struct chunk_window *w, const struct segment *segment, enum section_id id,
			 struct range chunks)
{
	if (!segment->place || segment->resident || !load_directory(w, segment, id, chunks.start))
		return;

	uint32_t start = start_of(w, chunks.start);
	uint32_t end = start_of(
		w, MIN(chunks.end, w->first + (uint32_t)(w->directory.len / OFFSET_BYTES) - 1));

	if (start < end && end <= segment->sections[id].offset)
		env_prefetch(segment->volume->env, segment->place + start, end - start);
}

int chunk_read(struct store *store, const struct segment *segment, enum section_id id,
	       uint32_t index, struct buf *out, struct error *err)
{
	AUTO(chunk_window_release) struct chunk_window w = { .last = index };

	return chunk_window_read(&w, segment, id, index, out)
		       ? 0
		       : segment_damaged(store, segment, err);
}

int segment_value(struct store *store, const struct segment *segment, struct buf *out,
		  struct error *err)
{
	copy_part(segment, 0, segment_stored_bytes(segment), out);
	return out->len ? 0 : segment_damaged(store, segment, err);
}

bool chunk_is_cached(const struct segment *segment, enum section_id id, uint32_t index)
{
	return !segment->place || segment->resident ||
	       env_is_cached(segment->volume->env, segment->place + segment->sections[id].offset +
							   (uint64_t)index * OFFSET_BYTES);
}

void chunk_prefetch(const struct segment *segment, enum section_id id, uint32_t index)
{
	enum { MARGIN = 2048 };
	const struct section *section = &segment->sections[id];
	uint32_t start = section_start(segment, id);

	if (!segment->place || index >= section->chunks || start > section->offset)
		return;

	uint64_t size = (section->offset - start) / section->chunks;
	uint64_t guess = start + (uint64_t)(section->offset - start) * index / section->chunks;
	uint64_t entry =
		section->offset + (uint64_t)(index - index % LISTED_AT_ONCE) * OFFSET_BYTES;

	env_prefetch(segment->volume->env, segment->place + guess - MARGIN, size + MARGIN + MARGIN);
	env_prefetch(segment->volume->env, segment->place + entry,
		     (size_t)(MIN(section->chunks, LISTED_AT_ONCE) + 1) * OFFSET_BYTES);
}

void segment_put(struct changes *changes, const struct segment *segment, struct slice value)
{
	AUTO_BUF descriptor = { 0 };

	segment_encode(&descriptor, segment);
	changes_put(changes, SPACE_SEGMENTS, (struct db_key){ segment->id },
		    buf_slice(&descriptor));
	if (value.len)
		changes_put(changes, SPACE_CHUNKS, (struct db_key){ segment->id }, value);
}
