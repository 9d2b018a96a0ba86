/* What is kept of removed lines, so that mtimes can move for the files that may have had them. */
#pragma once

#include "db/snapshot/snapshot.h"

/* Job numbers, both included. */
struct job_numbers {
	uint64_t first, last;
};

enum { REMOVAL_RANGES = 8 };

/* The lines that one batch removed. It may overstate them. */
struct removal {
	int64_t batch_time;
	int64_t until; /* no line or sample had a later time; INT64_MAX stands for anything */
	uint32_t ranges;
	struct job_numbers jobs[REMOVAL_RANGES + 1]; /* that they spoke of, in order and apart */
};

struct removals {
	VEC(struct removal) list;
};

/*
 * The lines that bear on a file: those from some time on, and those of some jobs. Zero is all
 * lines.
 */
struct removal_scope {
	int64_t since;
	struct job_numbers ids, raw_ids;
};

/* The time of the latest batch whose removal may have touched the scope, or 0. */
int64_t removals_latest(const struct removals *removals, const struct removal_scope *scope);

/* Sorts the removals, and joins the oldest into one if there are too many. */
void removals_tidy(struct removals *removals);

/* The removals of the lines that compaction has dropped, in order. */
const struct removals *snapshot_erased(const struct snapshot *snapshot);
