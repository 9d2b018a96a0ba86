#include "db/index/index.h"

#include "db/index/index_parts.h"
#include "db/segment/segment_hashes.h"

static size_t set_words(const struct segment_set *set)
{
	return set->count / 64 + 1;
}

static void set_add(struct segment_set *set, size_t position)
{
	set->words[position / 64] |= (uint64_t)1 << position % 64;
}

static bool set_has(const struct segment_set *set, size_t position)
{
	return set->words[position / 64] >> position % 64 & 1;
}

void segment_set_remove(struct segment_set *set, size_t first, size_t end)
{
	for (size_t bits; first < end; first += bits) {
		bits = MIN(end - first, 64 - first % 64);
		set->words[first / 64] &= ~(low_bits((unsigned)bits) << first % 64);
	}
}

struct segment_set segment_set_from(const struct snapshot *snapshot, size_t first)
{
	struct segment_set set = { .count = snapshot->segments.len };
	size_t size = set_words(&set) * sizeof(*set.words);

	set.words = memset(xmalloc(size), 0xff, size);
	segment_set_remove(&set, 0, first);
	segment_set_remove(&set, set.count, set_words(&set) * 64);
	return set;
}

struct segment_set segment_set_copy(const struct segment_set *set)
{
	struct segment_set copy = { xcalloc(set_words(set), sizeof(*set->words)), set->count };

	segment_set_add_all(&copy, set);
	return copy;
}

void segment_set_add_all(struct segment_set *set, const struct segment_set *more)
{
	for (size_t i = 0; i < set_words(set); i++)
		set->words[i] |= more->words[i];
}

size_t segment_set_size(const struct segment_set *set)
{
	size_t size = 0;

	for (size_t i = 0; i < set_words(set); i++)
		size += (size_t)__builtin_popcountll(set->words[i]);
	return size;
}

/* The first position from `from` on, or else one that is not before `end`. */
static size_t next_before(const struct segment_set *set, size_t from, size_t end)
{
	for (; from < end; from += 64 - from % 64)
		if (set->words[from / 64] >> from % 64)
			return from + (size_t)__builtin_ctzll(set->words[from / 64] >> from % 64);
	return end;
}

size_t segment_set_next(const struct segment_set *set, size_t from)
{
	return next_before(set, from, set->count);
}

/* A group, and the positions of its segments, of which a union may lack some. */
struct asked_group {
	const struct segment_group *group;
	size_t first, end;
	struct index_part part; /* that has the key */
};

struct index_search {
	const struct snapshot *snapshot;
	struct segment_set *set;
	uint32_t key;
	uint32_t crowd_length; /* if the token may be in a crowd, and then: */
	uint64_t crowd_key;
	uint32_t fraction_widths;
	VEC(struct asked_group) groups;
};

static void index_search_release(struct index_search *s)
{
	vec_each(asked, &s->groups)
		index_part_release(&asked->part);
	vec_release(&s->groups);
}

static struct asked_group locate(const struct snapshot *snapshot, const struct segment_group *group)
{
	return (struct asked_group){ group, snapshot_find(snapshot, group->all.id),
				     snapshot_find(snapshot, segment_group_end(group)) };
}

/* The places of the segments that a group has under one key, in the store's cache. */
struct listed_places {
	struct shared shared;
	VEC(uint32_t) list;
};

static void listed_places_free(void *object)
{
	vec_release(&((struct listed_places *)object)->list);
	free(object);
}

static struct slice cache_key(struct chunk_key *room, const struct segment_group *group,
			      uint32_t key)
{
	return chunk_key(room, &group->all, SECTION_FILTER, key);
}

/* NULL at damage. */
static struct listed_places *read_places(const struct index_search *s, struct asked_group *asked)
{
	AUTO_FREE struct postings postings = { 0 };
	struct chunk_key name;

	if (!index_read_postings(asked->group, &asked->part, index_chunk_of(asked->group, s->key),
				 s->key, &postings))
		return NULL;

	struct listed_places *places = NEW(struct listed_places);

	shared_init(&places->shared, listed_places_free);
	vec_each(posting, &postings)
		if (posting->hash == s->key)
			vec_push(&places->list, posting->place);
	cache_put(store_cache(s->snapshot->store), cache_key(&name, asked->group, s->key), places,
		  sizeof(*places) + places->list.cap * sizeof(uint32_t));
	return places;
}

struct kept_positions {
	size_t *at;
	size_t len, cap;
};

static void keep_place(const struct index_search *s, const struct asked_group *asked,
		       uint32_t place, struct kept_positions *kept)
{
	size_t position = snapshot_find(s->snapshot, segment_group_line(asked->group, place));

	if (position < asked->end && set_has(s->set, position))
		vec_push(kept, position);
}

/* Keeps the group's segments that are listed, and those that may have the token unlisted. */
static void keep_listed(const struct index_search *s, struct asked_group *asked,
			const struct listed_places *listed)
{
	const struct segment_group *group = asked->group;
	AUTO_FREE struct kept_positions kept = { 0 };
	AUTO_FREE struct index_crowds crowds = { 0 };

	if (!index_read_crowds(group, &asked->part, s->crowd_length, &crowds))
		return;
	vec_each(crowd, &crowds)
		if (crowd->least <= s->crowd_key && s->crowd_key <= crowd->greatest)
			keep_place(s, asked, crowd->place, &kept);
	vec_each(place, &listed->list)
		keep_place(s, asked, *place, &kept);
	vec_each(place, &group->unlisted)
		keep_place(s, asked, *place, &kept);
	for (size_t i = asked->first;
	     group->all.fraction_widths & s->fraction_widths && i < asked->end; i++)
		if (set_has(s->set, i) &&
		    s->snapshot->segments.at[i]->fraction_widths & s->fraction_widths)
			vec_push(&kept, i);
	segment_set_remove(s->set, asked->first, asked->end);
	vec_each(position, &kept)
		set_add(s->set, *position);
}

/* With a cold cache, the disk is asked for the chunks of all groups together. */
static void search_groups(struct index_search *s)
{
	vec_each(group, &s->snapshot->groups) {
		struct asked_group asked = locate(s->snapshot, *group);
		struct chunk_key name;

		if (next_before(s->set, asked.first, asked.end) >= asked.end)
			continue;

		AUTO_DROP struct listed_places *listed = cache_get(
			store_cache(s->snapshot->store), cache_key(&name, *group, s->key));

		if (listed) {
			keep_listed(s, &asked, listed);
			index_part_release(&asked.part);
		} else {
			index_prefetch(*group, &asked.part, index_chunk_of(*group, s->key));
			vec_push(&s->groups, asked);
		}
	}
	vec_each(asked, &s->groups) {
		AUTO_DROP struct listed_places *listed = read_places(s, asked);

		if (listed)
			keep_listed(s, asked, listed);
		index_part_release(&asked->part);
	}
}

void index_keep_token(const struct snapshot *snapshot, struct slice token, uint32_t fraction_widths,
		      struct segment_set *set)
{
	AUTO(index_search_release)
	struct index_search search = { snapshot,
				       set,
				       index_key(filter_hash(token)),
				       token_is_word(token) ? 0 : crowd_of(token),
				       crowd_key(token),
				       fraction_widths };

	search_groups(&search);
}

void index_keep_times(const struct snapshot *snapshot, int64_t first, int64_t last,
		      struct segment_set *set)
{
	vec_each(group, &snapshot->groups) {
		if (MAX(first, (*group)->all.min_time) <= MIN(last, (*group)->all.max_time))
			continue;

		struct asked_group where = locate(snapshot, *group);

		segment_set_remove(set, where.first, where.end);
	}
}

static bool bounds_meet(const struct segment *segment, enum fact_table table,
			const struct key_bound *low, const struct key_bound *high)
{
	return segment->sections[SECTION_FACTS + table].chunks &&
	       compare_bounds(&segment->facts[table].max, low) >= 0 &&
	       compare_bounds(&segment->facts[table].min, high) <= 0;
}

void index_keep_facts(const struct snapshot *snapshot, struct fact_range range,
		      struct segment_set *set)
{
	AUTO(index_search_release) struct index_search search = { snapshot, set };
	struct key_bound low = key_bound_of(range.first, 0);
	struct key_bound high = key_bound_of(range.last, (char)0xff);
	uint32_t hash;

	vec_each(group, &snapshot->groups) {
		struct asked_group where = locate(snapshot, *group);

		if (!bounds_meet(&(*group)->all, range.table, &low, &high))
			segment_set_remove(set, where.first, where.end);
	}
	if (snapshot->groups.len && facts_hash(range.table, range.first, range.last, &hash)) {
		search.key = index_key(hash);
		search_groups(&search);
	}
	segment_set_each(i, set)
		if (!bounds_meet(snapshot->segments.at[i], range.table, &low, &high))
			segment_set_remove(set, i, i + 1);
}
