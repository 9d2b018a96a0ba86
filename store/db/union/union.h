/*
 * Several stores as one. Its only snapshot has all the members' segments, renumbered, and each
 * points at its member. Ids of hosts, templates and sources are translated as they are read, so
 * nothing outside db/ knows. Private to db/.
 */
#pragma once

#include "base/sorter.h"
#include "base/spool.h"
#include "db/snapshot/volume.h"
#include "db/store.h"

/* ids.c. Adds a member's hosts and templates to the lists, and its maps to the tables. */
int member_map_ids(struct member *member, struct interner *hosts, struct interner *templates,
		   struct spool *tables, struct error *err);

/* duplicates.c. Fails if one member is a copy of another. Their segments are still their own. */
int union_refuse_copies(const struct store_union *u, struct error *err);
