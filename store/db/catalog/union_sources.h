/* The sources of several stores that are open as one. source.h gives them to everyone else. */
#pragma once

#include "db/catalog/source.h"
#include "db/snapshot/volume.h"

/* Appends the index of names to the tables, and sets `name_count`. */
int union_index_names(struct store_union *u, struct error *err);
const struct member *union_member_of(const struct store_union *u, uint32_t source);
int union_source_get(const struct store_union *u, uint32_t id, struct source *out,
		     struct error *err);
int union_source_find(const struct store_union *u, enum name_kind kind, struct slice text,
		      struct source *out, struct error *err);
