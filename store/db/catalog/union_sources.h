/*
 * The sources of several stores that are open as one: each history's in turn (union/union.h). The
 * members of a history have parts of the same sources, which are joined here. A name that sources
 * of several histories have gets its member's name in front. source.h gives them to everyone else.
 */
#pragma once

#include "db/catalog/source.h"
#include "db/snapshot/volume.h"

const struct store_history *union_history_of(const struct store_union *u, uint32_t source);
/*
 * Gives a source under the name that its members know. One that has no line to show counts as
 * forgotten.
 */
int union_source_joined(const struct store_union *u, uint32_t id, struct source *out,
			struct error *err);
int union_source_get(const struct snapshot *all, uint32_t id, struct source *out,
		     struct error *err);
/* 1 and the source that is shown under this name, or 0. */
int union_source_named(const struct snapshot *all, struct slice name, uint32_t *out,
		       struct error *err);
