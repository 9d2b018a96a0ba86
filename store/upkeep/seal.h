/*
 * Sealed stores: compact, read-only and free of locks. Each function opens the store at `path`,
 * which this process must not have open. `dest` must be missing or an empty directory; it appears
 * whole or not at all, and is as private as its source. Each can be cancelled.
 */
#pragma once

#include "upkeep/expiry.h"

struct seal_totals {
	uint64_t lines, disk_bytes;
};

/* Writers of the store go on meanwhile. `dest` may be on any filesystem. */
int seal(const char *path, const char *dest, struct error *err);
/* The same for the lines that expire by this time (archive.h). `expiry` starts as zero. */
int seal_before(const char *path, const char *dest, int64_t before, struct expiry *expiry,
		struct error *err);
/* Makes a live store from a sealed one. */
int seal_thaw(const char *path, const char *dest, struct error *err);

int seal_totals(const char *path, struct seal_totals *totals, struct error *err);
