/*
 * A time without a year is a number of seconds into a leap year. With a year it becomes a "year
 * time": local seconds on a calendar whose years all have 366 days. Moving such a time by whole
 * years is an addition, which is all that the choice of years needs.
 */
#pragma once

#include "parse/time/stamp.h"

#define YEAR ((int64_t)366 * DAY)
/* A step back of up to this is a late line. A longer one is a stray clock, or a new year. */
#define LATE ((int64_t)30 * DAY)

/* How far into its year a STAMP_YEARLESS lies. */
uint32_t year_second(const struct stamp *stamp);
/* The year time of seconds since 1970, in the thread's zone. */
int64_t year_time_of(int64_t utc);
int64_t year_time_of_civil(struct civil civil);

/* The latest year time that lies `second` into its year, and not after `limit`. */
static inline int64_t latest_until(int64_t second, int64_t limit)
{
	return second + floor_div(limit - second, YEAR) * YEAR;
}

/* The year that puts `second` nearest to a period. Within the period, the latest. */
int year_nearest(uint32_t second, int64_t from, int64_t to);
/* The same for a stamp, and seconds since 1970. */
int year_near(const struct stamp *stamp, int64_t utc);
/* Whether the nearest year puts the stamp within LATE of `utc`. */
bool year_is_near(const struct stamp *stamp, int64_t utc);
/* The stamp in a given year, where February 29 may be impossible. */
struct stamp stamp_in_year(const struct stamp *stamp, int year);
