/* Reads the reports about nodes (facts/node/report.h), and sorts them out by node. */
#pragma once

#include "db/store.h"
#include "facts/node/report.h"
#include "query/time_query.h"

/* What one report says of one node at one time. A row of accounting makes two: start and end. */
struct sighting {
	int64_t time;
	int64_t since;   /* as in the report */
	int64_t until;   /* where a row of accounting starts, its end */
	uint64_t line;   /* the store's number for it */
	uint32_t order;  /* in which they were read */
	uint32_t reason; /* in `reasons`; 0 is none */
	uint8_t kind;    /* enum report_kind */
	uint8_t witness; /* enum report_witness */
	uint8_t out;
	bool reason_yields;
};

struct sighting_list {
	struct sighting *at;
	size_t len, cap;
};

/* Zero is empty. */
struct sightings {
	struct interner names; /* of nodes, without their domains */
	struct interner reasons;
	VEC(struct sighting_list) of_node; /* by the number of its name, in no order */
	/* When the controller's log or the accounting would have shown any outage; or TIME_NONE. */
	struct interval watched;
	int64_t latest;     /* of all that is dated; or TIME_NONE */
	bool has_listing;   /* so a node that it does not name is in service */
	uint64_t untrusted; /* reports in ordinary users' files, which are left out */
};

void sightings_release(struct sightings *all);
int sightings_read(struct sightings *all, const struct snapshot *snapshot, struct error *err);
