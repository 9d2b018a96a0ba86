/* Runs a rebuild or an upgrade for a command, with a progress bar and a closing line. */
#pragma once

#include "upkeep/copy.h"

/*
 * Rebuilds one store of any format: in place without `dest`. `sources` is NULL or ends with NULL.
 * It prints what it did, and names reading problems if it was given options.
 */
int rewrite_store(const char *path, const char *dest, const struct rebuild_order *order,
		  const char *const *sources, struct error *err);

/*
 * Brings the live stores among these paths up to date, if an earlier release wrote them or they
 * were indexed by another version of Unicode, and says so. It leaves what else is wrong with a path
 * to the command that opens it.
 */
int upgrade_stores(char *const *paths, size_t count, struct error *err);
/* For a sealed store of format 1: makes a live one of today's. */
int thaw_format_1(const char *path, const char *dest, struct error *err);
