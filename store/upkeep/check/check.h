/*
 * store/upkeep/check finds damage, and changes nothing. check.c goes through the database, each
 * segment and the catalog. For a segment, verify.h reads every chunk and holds the columns and
 * indexes against the text, and check_queries.c asks it what views would. check_sources.c holds the
 * sources' records against their lines. check_report.c then says what a fault touches, in sources,
 * line numbers and times.
 *
 * It takes no lock, so it runs beside writers. The lines that it finds lost are those that a repair
 * leaves out of its rebuild.
 */
#pragma once

#include "db/store.h"

struct check_report {
	/* Gets each fault as a line or a few, with their LFs, and safe for a terminal. */
	void (*say)(struct slice text);
	bool keeps_losses; /* whether to fill `losses`, which the caller then releases */

	uint64_t faults;
	uint64_t lost_lines;
	VEC(struct dead_range) losses;
};

/* Goes on after a fault, and fails only if it cannot do its work. */
int check_snapshot(const struct snapshot *snapshot, struct check_report *report, struct error *err);
