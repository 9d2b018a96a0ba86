/* Round moments and their labels, by the clocks and calendar of the store's zone. In seconds. */
#pragma once

#include "base/alloc.h"
#include "base/units.h"

struct time_step {
	int64_t seconds; /* on average, if it is months */
	int months;
	const char *name; /* after "per" */
};

/* Rising moments, one step apart. */
struct time_axis {
	int64_t *at;
	size_t len, cap;
	const struct time_step *step;
};

void time_axis_release(struct time_axis *axis);
#define AUTO_TIME_AXIS AUTO(time_axis_release) struct time_axis

/* The edges of at most `most` buckets, 5 or more, that hold the seconds from `first` to `last`. */
struct time_axis time_axis_buckets(int64_t first, int64_t last, size_t most);
/* At most `most` moments to label, from the first edge to the last. */
struct time_axis time_axis_ticks(const struct time_axis *buckets, size_t most);
/* 11:44:23, 11:44, Dec 25, Dec 2026 or 2026. */
struct label time_axis_label(const struct time_axis *axis, int64_t moment);

/* 2026-12-25 11:44:23 +00:00 */
struct label moment_label(int64_t moment);
/* Both ends and the duration, without repeating their date or offset. The caller frees it. */
char *period_label(int64_t first, int64_t last);
