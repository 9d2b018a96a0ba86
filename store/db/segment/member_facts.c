#include "db/segment/member_facts.h"

enum { SOURCE_BYTES = 4 };

/* Where a table's keys have their source, or -1. */
static int key_place(enum fact_table table)
{
	return table == FACT_RUN || table == FACT_VALUES ? 0 : table == FACT_MANUAL ? 1 : -1;
}

static uint64_t source_at(struct slice key, size_t place)
{
	return get_fixed(&(struct wire){ slice_from(key, place) }, SOURCE_BYTES);
}

static struct slice with_source(struct slice key, size_t place, uint64_t source, struct buf *room)
{
	buf_set(room, slice_head(key, place));
	put_fixed(room, source, SOURCE_BYTES);
	buf_add(room, slice_from(key, place + SOURCE_BYTES));
	return buf_slice(room);
}

static void shift_bound(struct key_bound *bound, size_t place, uint32_t shift)
{
	AUTO_BUF room = { 0 };
	struct slice key = { bound->bytes, BOUND_BYTES };

	*bound = key_bound_of(with_source(key, place, source_at(key, place) + shift, &room), 0);
}

void member_shift_bounds(const struct member *member, struct segment *segment)
{
	for (enum fact_table table = 0; table < FACT_TABLES; table++) {
		int place = key_place(table);

		if (place < 0 || !segment->sections[SECTION_FACTS + table].chunks)
			continue;
		shift_bound(&segment->facts[table].min, (size_t)place, member->first_source);
		shift_bound(&segment->facts[table].max, (size_t)place, member->first_source);
	}
}

struct slice member_seek_key(const struct member *member, enum fact_table table, struct slice key,
			     struct buf *room)
{
	if (key_place(table) < 0)
		return key;

	size_t place = (size_t)key_place(table);
	uint64_t source = source_at(key, place);

	if (key.len < place + SOURCE_BYTES || source < member->first_source)
		return slice_head(key, place);
	return with_source(key, place, source - member->first_source, room);
}

bool member_fact_key(const struct member *member, enum fact_table table, struct slice *key,
		     struct buf *room)
{
	if (key_place(table) < 0)
		return true;

	size_t place = (size_t)key_place(table);
	uint64_t source = source_at(*key, place);

	if (key->len < place + SOURCE_BYTES || source >= member->snapshot->source_count)
		return false;
	*key = with_source(*key, place, source + member->first_source, room);
	return true;
}

bool member_fact_value(const struct member *member, enum fact_table table, struct slice *value,
		       struct buf *room)
{
	if (table != FACT_JOB_VALUES && table != FACT_HOST_VALUES)
		return true;

	struct wire in = { *value };
	uint64_t source = get_uint(&in);

	room->len = 0;
	put_uint(room, source + member->first_source);
	buf_add(room, in.in);
	*value = buf_slice(room);
	return !in.bad && source < member->snapshot->source_count;
}
