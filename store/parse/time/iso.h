/*
 * ISO 8601, in which a time may stop after any of its fields: 2026, 2026-12, 2026-12-25T11:44.
 * Logs write whole times this way, rotated files carry such a date, and users name periods with it.
 */
#pragma once

#include "base/calendar.h"
#include "parse/time/scan.h"

/* The last field that a time has. */
enum iso_field { ISO_NOTHING, ISO_YEAR, ISO_MONTH, ISO_DAY, ISO_HOUR, ISO_MINUTE, ISO_SECOND };

/* Takes one of `separators` and two digits, or nothing. If `optional`, the digits alone will do. */
static inline bool iso_take_pair(struct slice *in, const char *separators, bool optional,
				 int *value)
{
	struct slice rest = *in;

	if ((!take_one_of(&rest, separators) && !optional) || rest.len < 2 || pair_at(rest.ptr) < 0)
		return false;
	*value = pair_at(rest.ptr);
	*in = slice_from(rest, 2);
	return true;
}

/*
 * Takes as much of a date as there is, and sets only those fields of `civil`. It does not check
 * that the day exists. `separators` and `optional` are as above; ISO's own are "-" and false.
 */
static inline enum iso_field iso_take_date(struct slice *in, const char *separators, bool optional,
					   struct civil *civil)
{
	if (in->len < 4 || (pair_at(in->ptr) | pair_at(in->ptr + 2)) < 0)
		return ISO_NOTHING;
	civil->year = pair_at(in->ptr) * 100 + pair_at(in->ptr + 2);
	*in = slice_from(*in, 4);
	if (!iso_take_pair(in, separators, optional, &civil->month))
		return ISO_YEAR;
	return iso_take_pair(in, separators, optional, &civil->day) ? ISO_DAY : ISO_MONTH;
}

/* A stretch of time, which is as long as one unit of its last field or digit. */
struct iso_time {
	struct civil civil; /* its start, which may not exist */
	int64_t micros;     /* after that second */
	enum iso_field last;
	int64_t length_us; /* 0 for a year or a month, which vary */
	bool has_offset;
	int offset; /* seconds east of UTC */
};

/*
 * Whether the whole text is such a time. T or a space precedes the hour, the colons are optional,
 * and Z or an offset may follow any time of day.
 */
bool iso_parse(struct slice text, struct iso_time *time);
