/*
 * Opens several stores, its members, as one. The union's only snapshot has all their segments,
 * renumbered, and each segment points at its member. Ids of hosts, templates and sources are
 * translated as they are read, so the views need not know.
 *
 * A line that several members have is shown once: the other copies are hidden, which makes them
 * dead lines in that snapshot. There are two ways to share lines. A store, its seals and its
 * archives are one history (histories.c): they agree on the serials of lines and the ids of
 * sources, so they are joined without reading text. Other stores may have ingested the same file,
 * which same_files.c finds by its records and compare_files.c confirms by its text.
 */
#pragma once

#include "db/store.h"

/*
 * For reading. Each path is a store or a directory of stores (db/disk/store_paths.h). Several make
 * one, which is frozen, with the first one's zone and what it learned. If one cannot be opened,
 * none is.
 */
int store_open_all(const char *const *paths, size_t count, size_t cache, struct store **out,
		   struct error *err);
