#include "db/index/index_parts.h"

#include "db/snapshot/volume.h"

/* Chunks' checksums are seeded with this, so one part cannot pass for another. */
static uint64_t part_salt(const struct segment_group *group, size_t number)
{
	return group->all.salt + ((uint64_t)number << 40);
}

void index_part_start(struct chunk_writer *part, const struct segment_group *group)
{
	part->segment.salt = part_salt(group, group->directories.len);
	part->value.len = 0;
}

/* The order of the Rice code for the gaps between so many numbers below `range`. */
static unsigned rice_order(uint32_t range, uint32_t count)
{
	return bit_width(MAX(range / MAX(count, 1), 1)) - 1;
}

/* The postings of one key, without that. */
static inline void put_places(struct bit_writer *w, uint32_t segments,
			      const struct filter_entry *postings, uint32_t count)
{
	unsigned count_bits = bit_width(count) - 1;

	put_rice(w, count_bits, 0);
	if (count == 1) {
		put_bits(w, postings->place, bit_width(segments - 1));
		return;
	}
	put_bits(w, count & low_bits(count_bits), count_bits);

	unsigned order = rice_order(segments, count);

	for (uint32_t i = 0, next = 0; i < count; next = postings[i++].place + 1)
		put_rice(w, postings[i].place - next, order);
}

void index_part_add_postings(struct chunk_writer *part, const struct segment_group *group,
			     const struct filter_entry *postings, size_t count)
{
	uint32_t span = 1U << (INDEX_KEY_BITS - group->chunk_bits);
	AUTO_BUF bytes = { 0 };
	struct bit_writer w = { &bytes };
	uint32_t keys = 0;

	for (size_t i = 0; i < count; i++)
		keys += !i || postings[i].hash != postings[i - 1].hash;
	put_uint(&bytes, keys);

	unsigned order = rice_order(span, keys);

	for (size_t first = 0, end = 0, next = 0; first < count; first = end) {
		uint32_t key = postings[first].hash & (span - 1);

		while (end < count && postings[end].hash == postings[first].hash)
			end++;
		put_rice(&w, key - (uint32_t)next, order);
		put_places(&w, (uint32_t)group->ends.len, postings + first,
			   (uint32_t)(end - first));
		next = key + 1;
	}
	end_bits(&w);
	chunk_add(part, SECTION_FILTER, buf_slice(&bytes), true);
}

void index_part_add_crowds(struct chunk_writer *part, const struct index_crowds *crowds)
{
	AUTO_BUF bytes = { 0 };
	struct index_crowd last = { 0 };

	vec_each(crowd, crowds) {
		put_uint(&bytes, crowd->place - last.place);
		put_int(&bytes, (int64_t)(crowd->least - last.least));
		put_uint(&bytes, crowd->greatest - crowd->least);
		last = *crowd;
	}
	chunk_add(part, SECTION_FILTER, buf_slice(&bytes), false);
}

int index_part_store(struct chunk_writer *part, struct segment_group *group, struct env *env,
		     struct error *err)
{
	AUTO(changes_release) struct changes changes = { 0 };

	chunk_end_section(part, SECTION_FILTER);
	changes_put(&changes, SPACE_CHUNKS, index_part_key(group, group->directories.len),
		    buf_slice(&part->value));
	vec_push(&group->directories, part->segment.sections[SECTION_FILTER].offset);
	return env_commit(env, &changes, err);
}

struct segment index_part_descriptor(const struct segment_group *group, size_t number)
{
	struct segment part = { .volume = group->all.volume, .salt = part_salt(group, number) };
	bool has_crowds = number + 1 == group->directories.len;

	part.sections[SECTION_FILTER].offset = group->directories.at[number];
	part.sections[SECTION_FILTER].chunks =
		has_crowds ? LONGEST_IN_CROWD : 1U << MIN(group->chunk_bits, PART_CHUNK_BITS);
	return part;
}

void index_part_release(struct index_part *part)
{
	buf_release(&part->value.copy);
	part->number_plus_one = 0;
}

/* If it is not found, it stays without a value, and reading it fails. */
static void find_part(const struct segment_group *group, struct index_part *part, size_t number)
{
	struct segment *value = &part->value;
	AUTO_TXN txn = { 0 };

	if (part->number_plus_one == number + 1)
		return;
	index_part_release(part);
	part->number_plus_one = number + 1;
	*value = index_part_descriptor(group, number);
	if (txn_begin(value->volume->env, &txn, &(struct error){ 0 }) >= 0)
		value->place = txn_place_chunks(&txn, index_part_key(group, number),
						segment_stored_bytes(value), false, &value->copy);
}

static uint32_t index_in_part(uint32_t chunk)
{
	return chunk % (1 << PART_CHUNK_BITS);
}

void index_prefetch(const struct segment_group *group, struct index_part *part, uint32_t chunk)
{
	find_part(group, part, chunk >> PART_CHUNK_BITS);
	chunk_prefetch(&part->value, SECTION_FILTER, index_in_part(chunk));
}

static bool read_chunk(const struct index_part *part, uint32_t index, struct buf *out)
{
	AUTO(chunk_window_release) struct chunk_window window = { .last = index };

	return chunk_window_read(&window, &part->value, SECTION_FILTER, index, out);
}

static inline bool get_places(struct bit_reader *r, uint32_t segments, uint32_t key,
			      struct postings *out)
{
	uint64_t count_bits = get_rice(r, 0);

	if (!count_bits) {
		vec_push(out, (struct filter_entry){
				      key, (uint32_t)get_bits(r, bit_width(segments - 1)) });
		return vec_last(out)->place < segments;
	}
	if (count_bits >= bit_width(segments))
		return false;

	uint32_t count = 1U << count_bits | (uint32_t)get_bits(r, (unsigned)count_bits);
	unsigned order = rice_order(segments, count);

	for (uint64_t place = 0; count--; place++) {
		place += get_rice(r, order);
		if (place >= segments)
			return false;
		vec_push(out, (struct filter_entry){ key, (uint32_t)place });
	}
	return true;
}

bool index_read_postings(const struct segment_group *group, struct index_part *part, uint32_t chunk,
			 uint32_t last_key, struct postings *out)
{
	uint64_t span = 1U << (INDEX_KEY_BITS - group->chunk_bits);
	AUTO_BUF bytes = { 0 };

	find_part(group, part, chunk >> PART_CHUNK_BITS);
	if (!read_chunk(part, index_in_part(chunk), &bytes))
		return false;

	struct wire in = { buf_slice(&bytes) };
	uint32_t keys = (uint32_t)get_uint(&in);
	struct bit_reader r = { in.in.ptr, 0, in.in.len * 8 };
	unsigned order = rice_order((uint32_t)span, keys);

	for (uint64_t key = chunk * span; keys-- && key <= last_key; key++) {
		key += get_rice(&r, order);
		if (key >= (chunk + 1) * span ||
		    !get_places(&r, (uint32_t)group->ends.len, (uint32_t)key, out) || r.at > r.end)
			return false;
	}
	return !in.bad;
}

bool index_read_crowds(const struct segment_group *group, struct index_part *part, uint32_t length,
		       struct index_crowds *out)
{
	AUTO_BUF bytes = { 0 };
	struct index_crowd crowd = { 0 };

	if (!length || !(group->crowd_lengths >> length & 1))
		return true;
	find_part(group, part, group->directories.len - 1);
	if (!read_chunk(part, length - 1, &bytes))
		return false;
	for (struct wire in = { buf_slice(&bytes) }; in.in.len;) {
		crowd.place += (uint32_t)get_uint(&in);
		crowd.least += (uint64_t)get_int(&in);
		crowd.greatest = crowd.least + get_uint(&in);
		if (in.bad || crowd.place >= group->ends.len)
			return false;
		vec_push(out, crowd);
	}
	return true;
}
