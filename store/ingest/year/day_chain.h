/*
 * Tells a log's own days from those of stray clocks. Taken at their word, the dates "Jun 10, Jan 1,
 * Jun 11" span a year, and so would every stray line add one. So each way through the days gets a
 * score: it gains for each day that it visits, and pays for each silence between two of them. The
 * best way is the chain, and the days that it leaves out are strays.
 */
#pragma once

#include "ingest/year/log_days.h"

/* What is known of the time around the days, as year times. Each is 0 if it is unknown. */
struct chain_bounds {
	int64_t start;     /* where the log stood before them */
	double start_pace; /* and how many lines it had in PACE_DAYS */
	int64_t end;       /* about when the last of them was written */
	int64_t limit;     /* no day of the chain ends after this; known if `end` is */
};

enum { PACE_DAYS = 15 };

struct chain_link {
	const struct log_day *day;
	int64_t year_start; /* the year time at which its year begins */
};

typedef VEC(struct chain_link) day_chain;

/*
 * Appends the chain to `out`. It is empty only if there are no days, or the log is best left at
 * `start`. With neither a start nor an end, its years are right only in relation to each other.
 */
void chain_find(const struct log_day *days, size_t count, const struct chain_bounds *bounds,
		day_chain *out);
