/* Whether every checksum and index of a store agrees with its text. It takes no lock. */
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
