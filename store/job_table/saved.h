/*
 * The table of jobs as a file in the store. It is no part of the store's format: one that another
 * version wrote, or whose list of pages is damaged, is passed over.
 */
#pragma once

#include "job_table/table.h"

/* Held for the caller, or NULL. It may be that of any state of any store. */
struct job_table *saved_table_load(const struct snapshot *snapshot);

/* Whether it has none, or one whose pages are whole. */
bool saved_table_is_sound(const struct snapshot *snapshot);

int saved_table_store(const struct snapshot *snapshot, const struct job_table *table,
		      struct error *err);
