/*
 * When each node was out of service. The controller's log, the accounting and snapshots may all
 * tell of one outage. Their sightings of a node (sightings.h) are put in order of time and played
 * through once, so the order of ingest does not matter and each outage comes out once. Only the
 * site's own files count (jobs/author.h).
 */
#pragma once

#include "nodes/sightings.h"

struct outage {
	uint32_t node;
	int64_t start;
	int64_t end;         /* TIME_NONE while it lasts */
	int64_t last_seen;   /* when the node was last reported to be out */
	bool was_down;       /* at some time; otherwise it was only drained */
	bool is_down;        /* at its end */
	bool is_recorded;    /* by the log or the accounting, and not only seen in snapshots */
	struct slice reason; /* the last */
	uint64_t line;       /* the store's number for the line that began it */
};

/* Shared and immutable. */
struct node_history {
	struct shared shared;
	struct sightings seen;      /* without its lists */
	VEC(struct outage) outages; /* by node and then by time */
	uint8_t *has_state;         /* for each node, whether any report gave its state */
};

/* Held for the caller. */
int node_history_of(const struct snapshot *snapshot, struct node_history **out, struct error *err);
