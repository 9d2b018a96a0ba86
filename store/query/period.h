/* Times as people name them: a year, a day, a minute or any other stretch that a prefix gives. */
#pragma once

#include "query/time_query.h"

struct period {
	struct interval interval;
	bool local; /* it is what the zone's clocks show, which they may do twice or never */
};

#define PERIOD_ALWAYS ((struct period){ { INT64_MIN, INT64_MAX } })

/* 2026, 2026-12, 2026-12-25, then T11, T1144 or T114423, with or without colons and an offset. */
int period_parse(struct slice text, struct period *out, struct error *err);

/* Whether `to` ends before `from` starts. */
bool periods_reversed(const struct period *from, const struct period *to);

/* The moments from `from` on and up to `to`, in order. Returns in how many intervals. */
size_t periods_moments(const struct period *from, const struct period *to,
		       struct interval out[static 4]);

/* Lines from the start of one period to the end of another. */
struct query *query_periods(const struct period *from, const struct period *to);

/* Its first moment. */
int64_t period_start(const struct period *period);

/* When `2h` before now was, in seconds, but no earlier than 1970. */
bool period_ago(struct slice text, int64_t now, int64_t *then);
/* Adds the date of `today` or `yesterday`. False for any other name. */
bool period_day(struct slice name, int64_t now, struct buf *out);
