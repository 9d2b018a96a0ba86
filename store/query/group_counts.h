/* Counts a selection's lines by host, level, source, day, template and time, in one pass. */
#pragma once

#include "base/calendar.h"
#include "query/selection.h"

enum tally_part {
	TALLY_HOSTS = 1,
	TALLY_LEVELS = 2,
	TALLY_SOURCES = 4,
	TALLY_DAYS = 8,
	TALLY_TEMPLATES = 16,
	TALLY_TIMES = 32, /* also each row's first and last time, which about doubles the cost */
};

struct tally_row {
	uint64_t lines;
	int64_t first, last; /* TIME_NONE if no line has a time, and without TALLY_TIMES */
};

/* Has rows without lines too. It is empty unless its part was asked for. */
struct tally_rows {
	struct tally_row *at;
	size_t len;
};

/* Equal stretches of time. Lines outside them all, or without a time, are left out. */
struct tally_buckets {
	int64_t start, width; /* in seconds */
	size_t count;
};

/* Set `parts`, and `buckets` for a histogram; the rest starts as zero. */
struct tally {
	unsigned parts;
	struct tally_buckets buckets;

	struct tally_rows hosts;     /* by the snapshot's number; row 0 is the lines without one */
	struct tally_rows levels;    /* by enum level */
	struct tally_rows sources;   /* by id */
	struct tally_rows days;      /* row 0 is the lines without a time; see tally_day() */
	struct tally_rows templates; /* by id; row 0 has no lines */
	int64_t first_day;
	uint64_t (*histogram)[LEVEL_COUNT]; /* the lines of each bucket */
};

void tally_release(struct tally *tally);
#define AUTO_TALLY AUTO(tally_release) struct tally

/* Once for each tally. Can be cancelled. */
int tally_run(struct tally *tally, const struct selection *selection, struct error *err);

/* The local date of a row of `days` other than 0. They follow the calendar. */
struct civil tally_day(const struct tally *tally, size_t row);

/* The whole selection as one row, with its times. Cheap enough to choose buckets by. */
int tally_total(const struct selection *selection, struct tally_row *out, struct error *err);
