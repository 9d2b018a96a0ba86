/* Lines by their time. One without a time is in no interval. */
#pragma once

#include "query/query.h"

/* In microseconds, with both ends. It is empty if `first` is after `last`. */
struct interval {
	int64_t first, last;
};

/* Drops the pages that have no line within the interval, and reads none. As a query's keep(). */
int keep_pages_within(struct interval interval, struct scan *scan, struct lineset *set,
		      struct error *err);

struct query *query_time(struct interval interval);
