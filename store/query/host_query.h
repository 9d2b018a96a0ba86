/* Lines by their host, which is given by the store's number for it. */
#pragma once

#include "query/time_query.h"

/* Lines from some hosts. `wanted` has a 0 or 1 for each of the first `count` hosts. */
struct query *query_hosts(const uint8_t *wanted, uint32_t count);

struct host_interval {
	uint32_t host;
	struct interval interval;
};

struct host_intervals {
	struct host_interval *at;
	size_t len, cap;
};

/* Sorts them by host and time, joins those that overlap and drops the empty ones. */
void host_intervals_merge(struct host_intervals *list);
/* Whether one of a host's merged intervals has a time in common with this one. */
bool host_intervals_meet(const struct host_intervals *list, uint32_t host,
			 struct interval interval);

/*
 * Lines from any of the hosts within one of that host's intervals. They may overlap, come in any
 * order, or be none. Takes over the array.
 */
struct query *query_host_intervals(struct host_interval *intervals, size_t count);
