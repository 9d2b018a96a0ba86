/*
 * Several stores as one. Its only snapshot has all the members' segments, renumbered, and each
 * points at its member. Ids of hosts, templates and sources are translated as they are read, so
 * nothing outside db/ knows. Private to db/.
 */
#pragma once

#include "base/sorter.h"
#include "base/spool.h"
#include "db/internal.h"

/* From a member's ids to the union's. */
struct id_map {
	const uint32_t *to; /* NULL if they are the same */
	uint32_t count;     /* of its ids, with 0 */
	uint64_t offset;    /* of `to` in the union's tables, plus 1; or 0 */
};

static inline uint32_t id_mapped(const struct id_map *map, uint32_t id)
{
	return map->to ? map->to[id] : id;
}

struct member {
	char *name;
	struct store *store;
	struct snapshot *snapshot; /* whose segments the union has taken, and which has no hosts */
	uint64_t first_line;       /* in the union */
	uint32_t first_source;
	uint64_t serial_shift; /* copies of one store give the same serials to different lines */
	struct id_map hosts, templates;
};

struct store_union {
	VEC(struct member) members;
	struct templates *templates;
	struct removals erased;
	uint64_t disk_bytes;

	/* The maps and the index, which grow with the number of members, so not on the heap. */
	struct spool tables;
	void *mapping;
	const struct indexed_name *names; /* every member's SPACE_NAMES, in order of key */
	size_t name_count;
};

void union_free(struct store_union *u);

/* union_ids.c. Adds a member's hosts and templates to the lists, and its maps to the tables. */
int member_map_ids(struct member *member, struct interner *hosts, struct interner *templates,
		   struct spool *tables, struct error *err);

/* union_twins.c. Fails if one member is a copy of another. Their segments are still their own. */
int union_refuse_copies(const struct store_union *u, struct error *err);

/* union_sources.c. Appends the index of names to the tables, and sets `name_count`. */
int union_index_names(struct store_union *u, struct error *err);
const struct member *union_member_of(const struct store_union *u, uint32_t source);
int union_source_get(const struct store_union *u, uint32_t id, struct source *out,
		     struct error *err);
int union_source_find(const struct store_union *u, enum name_kind kind, struct slice text,
		      struct source *out, struct error *err);

/* union_facts.c. Some facts hold the id of a source, in their key or their value. */
void member_shift_bounds(const struct member *member, struct segment *segment);
/* Where to seek in the member for a key of the union: at that key, or not far before it. */
struct slice member_seek_key(const struct member *member, enum fact_table table, struct slice key,
			     struct buf *room);
/* Each gives the union's form, perhaps in `room`. False if the member has no such source. */
bool member_fact_key(const struct member *member, enum fact_table table, struct slice *key,
		     struct buf *room);
bool member_fact_value(const struct member *member, enum fact_table table, struct slice *value,
		       struct buf *room);
