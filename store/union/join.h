/* The steps that join the members of a union. Private to union/. */
#pragma once

#include "db/catalog/source.h"
#include "db/snapshot/volume.h"

struct hidden_lines {
	VEC(struct dead_range) ranges;
};

/* `is_replaced` is for an unfinished line, which another member has in full. */
void hide_lines(struct hidden_lines *hidden, uint64_t first, uint64_t count, bool is_replaced);

/*
 * histories.c. Fills u->histories, and puts the members in their order. Hides in each member's own
 * snapshot the lines that a later one of its history has, or has replaced.
 */
int group_members(struct store_union *u, struct error *err);

/* ids.c. Adds a history's templates to the list, in the order of their ids. */
int history_add_templates(const struct store_history *history, struct interner *templates,
			  struct error *err);
/* Adds a member's hosts and templates to the lists, and its maps to the tables. */
int member_map_ids(struct member *member, struct interner *hosts, struct interner *templates,
		   struct spool *tables, struct error *err);

/* same_files.c. Hides the second copy of each file that two members have ingested, or fails. */
int hide_same_files(struct store_union *u, struct snapshot *all, struct error *err);
