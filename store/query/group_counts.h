/* Counts a selection's lines by host, level, source, day, template and time, in one pass. */
#pragma once

#include "base/calendar.h"
#include "query/selection.h"

enum group_by {
	GROUP_BY_HOST = 1,
	GROUP_BY_LEVEL = 2,
	GROUP_BY_SOURCE = 4,
	GROUP_BY_DAY = 8,
	GROUP_BY_TEMPLATE = 16,
	GROUP_WITH_TIMES =
		32, /* also each row's first and last time, which about doubles the cost */
};

struct group_count {
	uint64_t lines;
	int64_t first, last; /* TIME_NONE if no line has a time, and without GROUP_WITH_TIMES */
};

/* Has rows without lines too. It is empty unless its part was asked for. */
struct group_table {
	struct group_count *at;
	size_t len;
};

/* Equal stretches of time. Lines outside them all, or without a time, are left out. */
struct time_buckets {
	int64_t start, width; /* in seconds */
	size_t count;
};

/* Set `parts`, and `buckets` for a histogram; the rest starts as zero. */
struct group_counts {
	unsigned parts;
	struct time_buckets buckets;

	struct group_table hosts;   /* see group_counts_host(); row 0 is the lines without one */
	struct group_table levels;  /* by enum level */
	struct group_table sources; /* by id */
	struct group_table days;    /* row 0 is the lines without a time; see group_counts_day() */
	struct group_table templates; /* by id; row 0 has no lines */
	struct interner listed_hosts; /* those that are named only in lists of nodes */
	int64_t first_day;
	uint64_t (*histogram)[LEVEL_COUNT]; /* the lines of each bucket */
};

void group_counts_release(struct group_counts *groups);
#define AUTO_GROUP_COUNTS AUTO(group_counts_release) struct group_counts

/* Once for each struct. Can be cancelled. */
int group_counts_run(struct group_counts *groups, const struct selection *selection,
		     struct error *err);

/* The name of a row of `hosts`. A line about a list of nodes counts for each of them. */
struct slice group_counts_host(const struct group_counts *groups, const struct snapshot *snapshot,
			       uint32_t row);

/* The local date of a row of `days` other than 0. They follow the calendar. */
struct civil group_counts_day(const struct group_counts *groups, size_t row);

/* The whole selection as one row, with its times. Cheap enough to choose buckets by. */
int group_counts_total(const struct selection *selection, struct group_count *out,
		       struct error *err);
