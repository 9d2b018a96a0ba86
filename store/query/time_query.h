/* Lines by their time. One without a time is in no interval. */
#pragma once

#include "query/query.h"

/* In microseconds, with both ends. It is empty if `first` is after `last`. */
struct interval {
	int64_t first, last;
};

struct query *query_time(struct interval interval);
