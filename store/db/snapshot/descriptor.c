#include "db/snapshot/descriptor.h"

#include <errno.h>
#include <sys/random.h>
#include <time.h>

#include "base/wire.h"

struct key_bound key_bound_of(struct slice key, char padding)
{
	struct key_bound bound;

	memset(bound.bytes, padding, BOUND_BYTES);
	if (key.len)
		memcpy(bound.bytes, key.ptr, MIN(key.len, BOUND_BYTES));
	return bound;
}

uint64_t new_salt(void)
{
	uint64_t salt;
	struct timespec now;

	if (getrandom(&salt, sizeof(salt), 0) >= 0)
		return salt;
	clock_gettime(CLOCK_REALTIME, &now);
	return slice_hash((struct slice){ (char *)&now, sizeof(now) }, (uintptr_t)&now);
}

uint32_t segment_stored_bytes(const struct segment *segment)
{
	uint32_t end = 0;

	for (unsigned id = 0; id < SECTION_COUNT; id++)
		end = MAX(end, segment->sections[id].offset + (segment->sections[id].chunks + 1) *
								      (uint32_t)sizeof(uint32_t));
	return end;
}

struct segment segment_descriptor(const struct segment *segment)
{
	const size_t start = offsetof(struct segment, young);
	struct segment copy = { 0 };

	memcpy((char *)&copy + start, (const char *)segment + start, sizeof(copy) - start);
	return copy;
}

void segment_encode(struct buf *out, const struct segment *segment)
{
	put_fixed(out, segment->salt, 8);
	put_uint(out, (uint64_t)segment->encoder << 1 | segment->young);
	put_uint(out, segment->serial);
	put_uint(out, segment->lines);
	put_uint(out, segment->headers);
	put_uint(out, segment->messages);
	for (int level = 0; level < LEVEL_COUNT; level++)
		put_uint(out, segment->level_lines[level]);
	put_uint(out, segment->untimed);
	put_uint(out, segment->fraction_widths);
	put_uint(out, segment->bytes);
	put_int(out, segment->batch_time);
	put_int(out, segment->min_time);
	put_int(out, segment->max_time);
	for (unsigned id = 0; id < SECTION_COUNT; id++) {
		if (!segment->sections[id].chunks)
			continue;
		put_uint(out, id);
		put_uint(out, segment->sections[id].offset);
		put_uint(out, segment->sections[id].chunks);
		if (is_fact_section(id))
			buf_add(out,
				(struct slice){ (const char *)&segment->facts[id - SECTION_FACTS],
						sizeof(*segment->facts) });
	}
}

/* Views size their tables by these totals. */
static bool totals_are_sane(const struct segment *segment)
{
	uint64_t lines = 0;

	for (int level = 0; level < LEVEL_COUNT; level++)
		lines += segment->level_lines[level];
	if (lines != segment->lines || segment->untimed > lines)
		return false;
	if (segment->untimed == lines)
		return segment->min_time == TIME_NONE && segment->max_time == TIME_NONE;
	return segment->min_time >= MICROS && segment->min_time <= segment->max_time &&
	       segment->max_time <= time_from_columns(UINT32_MAX, UINT32_MAX);
}

int segment_decode(struct slice in, struct segment *segment)
{
	struct wire w = { in };

	segment->salt = get_fixed(&w, 8);

	uint64_t origin = get_uint(&w);

	segment->young = origin & 1;
	segment->encoder = (uint32_t)(origin >> 1);
	segment->serial = get_uint(&w);
	segment->lines = (uint32_t)get_uint(&w);
	segment->headers = (uint32_t)get_uint(&w);
	segment->messages = (uint32_t)get_uint(&w);
	for (int level = 0; level < LEVEL_COUNT; level++)
		segment->level_lines[level] = (uint32_t)get_uint(&w);
	segment->untimed = (uint32_t)get_uint(&w);
	segment->fraction_widths = (uint32_t)get_uint(&w);
	segment->bytes = get_uint(&w);
	segment->batch_time = get_int(&w);
	segment->min_time = get_int(&w);
	segment->max_time = get_int(&w);
	while (w.in.len) {
		uint64_t id = get_uint(&w);
		struct section section = { (uint32_t)get_uint(&w) };

		section.chunks = (uint32_t)get_uint(&w);
		if (id >= SECTION_OPTIONAL)
			continue;
		if (id >= SECTION_COUNT)
			return -ENOTSUP;
		segment->sections[id] = section;
		if (is_fact_section(id)) {
			segment->facts[id - SECTION_FACTS].min =
				key_bound_of(get_bytes(&w, BOUND_BYTES), 0);
			segment->facts[id - SECTION_FACTS].max =
				key_bound_of(get_bytes(&w, BOUND_BYTES), 0);
		}
	}
	if (w.bad || !segment->lines || segment->lines > SEGMENT_LINES ||
	    segment->headers > segment->lines + 1 || segment->messages > segment->lines)
		return -EIO;
	return totals_are_sane(segment) ? 0 : -EIO;
}
