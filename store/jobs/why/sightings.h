/*
 * Where and when a segment has lines that may be faults. Finding them takes a search for many
 * tokens, and every failed job of that time asks, so they are kept in the store's cache.
 */
#pragma once

#include "jobs/why/node_fault.h"

/* What to look for: a fault_kind, FAULT_NONE for any, or one of these. */
enum { SOUGHT_FATAL_XIDS = FAULT_KINDS, SOUGHT_NODE_STATES };

struct fault_sighting {
	int64_t time;
	uint32_t line, host;
};

/* Shared. */
struct fault_sightings {
	struct shared shared;
	VEC(struct fault_sighting) list; /* in order of time, and dead lines too */
};

/* Held for the caller. It may turn the scan to the segment. */
int fault_sightings_in(struct scan *scan, const struct segment *segment, int sought,
		       struct fault_sightings **out, struct error *err);
