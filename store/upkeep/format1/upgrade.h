/*
 * Upgrades a store of format 1, which tallyfs 0.1 wrote. Only this folder knows that format, and
 * only far enough to get out of it: convert.c copies the old database into a nameless one of
 * today's format, guess_origins.c works out from the lines what format 1 did not keep about each
 * file, and an ordinary rebuild then writes the new store from that.
 */
#pragma once

#include "upkeep/copy.h"

/*
 * Arguments as for rebuild_store(), but it opens the store itself. `lock` is what directory_lock()
 * gave for a live store, or -1 for a sealed one. Gives 1, or 0 if another process has upgraded it
 * meanwhile. A damaged store is refused.
 */
int upgrade_format_1(const char *path, int lock, const char *dest, bool dest_is_sealed,
		     const struct rebuild_order *order, struct rebuild_report *report,
		     struct error *err);
