/* Sums up a log without years as the days that its lines name, in the order that they come up. */
#pragma once

#include "base/alloc.h"
#include "ingest/year/year_time.h"

/* The lines of one day. Those of a few other days may stand between them. */
struct log_day {
	uint64_t start, end;  /* where they lie in the text */
	uint32_t first, last; /* the year_second() of the first and the last */
	uint64_t lines;
	size_t days_then;  /* how many days had come up by its last line */
	bool may_be_unset; /* it starts where a clock does that was never set */
};

/* It starts as zero. */
struct log_days {
	VEC(struct log_day) list;
	uint32_t latest[YEAR / DAY]; /* for each date, 1 + its last place in the list */
};

void log_days_release(struct log_days *days);
/* Notes a line that starts at `offset`. The caller counts it in the day that it gets back. */
struct log_day *log_days_add(struct log_days *days, uint32_t second, uint64_t offset);
