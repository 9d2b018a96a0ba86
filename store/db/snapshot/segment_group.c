#include "db/snapshot/segment_group.h"

#include "base/wire.h"
#include "db/snapshot/volume.h"

static void segment_group_free(void *object)
{
	struct segment_group *group = object;

	vec_release(&group->ends);
	vec_release(&group->unlisted);
	vec_release(&group->directories);
	free(group);
}

struct segment_group *segment_group_new(void)
{
	struct segment_group *group = NEW(struct segment_group);

	shared_init(&group->shared, segment_group_free);
	group->all.min_time = group->all.max_time = TIME_NONE;
	return group;
}

void segment_group_widen(struct segment_group *group, const struct segment *next)
{
	struct segment *all = &group->all;

	all->id = next->id - all->lines;
	all->lines += next->lines;
	all->bytes += next->bytes;
	all->fraction_widths |= next->fraction_widths;
	time_span_add(&all->min_time, &all->max_time, next->min_time);
	time_span_add(&all->min_time, &all->max_time, next->max_time);
	for (enum fact_table table = 0; table < FACT_TABLES; table++) {
		uint32_t *has_table = &all->sections[SECTION_FACTS + table].chunks;

		if (!next->sections[SECTION_FACTS + table].chunks)
			continue;
		if (!*has_table ||
		    compare_bounds(&next->facts[table].min, &all->facts[table].min) < 0)
			all->facts[table].min = next->facts[table].min;
		if (compare_bounds(&next->facts[table].max, &all->facts[table].max) > 0)
			all->facts[table].max = next->facts[table].max;
		*has_table = 1;
	}
}

void segment_group_encode_segments(struct buf *out, const struct segment_group *group)
{
	const struct segment *all = &group->all;
	uint32_t start = 0;

	put_uint(out, group->ends.len);
	vec_each(end, &group->ends) {
		put_uint(out, SEGMENT_LINES - (*end - start));
		start = *end;
	}
	put_uint(out, all->bytes);
	put_int(out, all->min_time);
	put_int(out, all->max_time);
	put_uint(out, all->fraction_widths);
	for (enum fact_table table = 0; table < FACT_TABLES; table++)
		put_text(out, (struct slice){ (const char *)&all->facts[table],
					      all->sections[SECTION_FACTS + table].chunks *
						      sizeof(*all->facts) });
}

static bool decode_segments(struct wire *in, struct segment_group *group)
{
	struct segment *all = &group->all;
	uint64_t count = get_uint(in);

	if (!count || count > MOST_GROUP_SEGMENTS)
		return false;
	vec_reserve(&group->ends, count);
	while (count--) {
		uint64_t missing = get_uint(in);

		if (missing >= SEGMENT_LINES)
			return false;
		all->lines += SEGMENT_LINES - (uint32_t)missing;
		vec_push(&group->ends, all->lines);
	}
	all->bytes = get_uint(in);
	all->min_time = get_int(in);
	all->max_time = get_int(in);
	all->fraction_widths = (uint32_t)get_uint(in);
	for (enum fact_table table = 0; table < FACT_TABLES; table++) {
		struct slice bounds = get_text(in);

		all->sections[SECTION_FACTS + table].chunks = bounds.len > 0;
		all->facts[table].min = key_bound_of(bounds, 0);
		all->facts[table].max = key_bound_of(slice_from(bounds, BOUND_BYTES), 0);
	}
	return true;
}

static struct db_key record_key(uint64_t first_line)
{
	return (struct db_key){ META_INDEX, first_line };
}

void segment_group_put(struct changes *changes, const struct segment_group *group)
{
	AUTO_BUF value = { 0 };

	put_fixed(&value, group->all.salt, 8);
	segment_group_encode_segments(&value, group);
	put_uint(&value, group->unlisted.len);
	vec_each(place, &group->unlisted)
		put_uint(&value, *place);
	put_uint(&value, group->postings);
	put_uint(&value, group->crowd_lengths);
	put_uint(&value, group->chunk_bits);
	put_uint(&value, group->first_part);
	vec_each(offset, &group->directories)
		put_uint(&value, *offset);
	changes_put(changes, SPACE_META, record_key(group->all.id), buf_slice(&value));
}

/* Takes what follows the salt. */
static bool decode(struct wire *in, struct segment_group *group)
{
	if (!decode_segments(in, group))
		return false;
	for (uint64_t count = get_uint(in); count && !in->bad; count--) {
		vec_push(&group->unlisted, (uint32_t)get_uint(in));
		if (*vec_last(&group->unlisted) >= group->ends.len)
			return false;
	}
	group->postings = get_uint(in);
	group->crowd_lengths = (uint32_t)get_uint(in);
	group->chunk_bits = (unsigned)get_uint(in);
	group->first_part = get_uint(in);
	if (group->chunk_bits > INDEX_KEY_BITS || group->first_part > INT64_MAX)
		return false;

	size_t parts =
		((size_t)1 << (MAX(group->chunk_bits, PART_CHUNK_BITS) - PART_CHUNK_BITS)) + 1;

	while (group->directories.len < parts && !in->bad)
		vec_push(&group->directories, (uint32_t)get_uint(in));
	return !in->bad;
}

struct db_key index_part_key(const struct segment_group *group, size_t part)
{
	return (struct db_key){ 0, 1 + group->first_part + part };
}

void segment_group_delete(struct changes *changes, const struct segment_group *group)
{
	changes_delete(changes, SPACE_META, record_key(group->all.id));
	for (size_t part = 0; part < group->directories.len; part++)
		changes_delete(changes, SPACE_CHUNKS, index_part_key(group, part));
}

/* The group that starts at this line, which may well be `known`; or NULL. */
static const struct segment_group *load_group(const struct snapshot *snapshot, uint64_t line,
					      const struct segment_group *known, struct txn *txn)
{
	struct wire in = { 0 };

	if (txn_get(txn, SPACE_META, record_key(line), &in.in, &(struct error){ 0 }) <= 0)
		return NULL;

	uint64_t salt = get_fixed(&in, 8);

	if (known && known->all.salt == salt && known->all.id == line)
		return shared_hold(known);

	AUTO_DROP struct segment_group *group = segment_group_new();

	group->all.id = line;
	group->all.salt = salt;
	group->all.volume = snapshot->volume;
	return decode(&in, group) && segment_group_end(group) <= snapshot->lines ? TAKE(group)
										 : NULL;
}

void segment_groups_load(struct snapshot *snapshot, const struct snapshot *earlier, struct txn *txn)
{
	for (uint64_t line = 0; line < snapshot->lines;) {
		size_t next = snapshot->groups.len;
		const struct segment_group *group = load_group(
			snapshot, line,
			earlier && next < earlier->groups.len ? earlier->groups.at[next] : NULL,
			txn);

		if (!group)
			break;
		vec_push(&snapshot->groups, group);
		line = segment_group_end(group);
	}
}
