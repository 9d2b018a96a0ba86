/* What stamp.c, stamp_date.c and stamp_zone.c share while they read one time. */
#pragma once

#include "parse/time/scan.h"
#include "parse/time/stamp.h"

/* A time while it is being read. */
struct stamp_scan {
	struct slice in;
	struct civil civil;
	struct date_doubt *doubt;
	struct slice fraction;
	uint32_t millis; /* where they are written as a number, not as a fraction */
	int offset;      /* seconds east of UTC */
	bool has_offset, has_year, has_weekday;
	bool month_named;
	bool compact; /* the date has no separators, so the clock needs none */
};

/* Takes a date in any spelling but ISO's. After a failure, `in` is anywhere. */
bool stamp_take_other_date(struct stamp_scan *s);
/* Takes an offset or a zone's name, if one follows. */
bool stamp_take_zone(struct stamp_scan *s);
/*
 * Takes the end of what `date` prints: the year, and before it a zone that we do not know, unless
 * the time is `zoned` already.
 */
void stamp_take_late_year(struct stamp_scan *s, bool zoned);
