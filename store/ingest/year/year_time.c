#include "ingest/year/year_time.h"

#include "base/zone.h"

static int64_t leap_year_start(void)
{
	return civil_to_seconds(&(struct civil){ STAMP_LEAP_YEAR, 1, 1 });
}

uint32_t year_second(const struct stamp *stamp)
{
	/* December 31 may have the time 24:00:00. */
	return (uint32_t)MIN(stamp->seconds - leap_year_start(), YEAR - 1);
}

int64_t year_time_of_civil(struct civil civil)
{
	int year = civil.year;

	civil.year = STAMP_LEAP_YEAR;
	return year * YEAR + civil_to_seconds(&civil) - leap_year_start();
}

int64_t year_time_of(int64_t utc)
{
	return year_time_of_civil(civil_from_seconds(utc + zone_offset(utc)));
}

int year_nearest(uint32_t second, int64_t from, int64_t to)
{
	int64_t before = latest_until(second, to);

	return (int)floor_div(before, YEAR) + (from - before > before + YEAR - to);
}

struct stamp stamp_in_year(const struct stamp *stamp, int year)
{
	struct civil c = civil_from_seconds(stamp->seconds);

	c.year += year - STAMP_LEAP_YEAR;

	struct stamp dated = stamp_from_civil(c, stamp->nanos);

	if (stamp->zone && dated.kind == STAMP_LOCAL) {
		dated.seconds -= (int64_t)(stamp->zone - STAMP_ZONE_UTC) * 15 * MINUTE;
		dated.kind = STAMP_UTC;
	}
	return dated;
}

int year_near(const struct stamp *stamp, int64_t utc)
{
	int64_t time = year_time_of(utc);

	return year_nearest(year_second(stamp), time, time);
}

bool year_is_near(const struct stamp *stamp, int64_t utc)
{
	return llabs(year_near(stamp, utc) * YEAR + year_second(stamp) - year_time_of(utc)) < LATE;
}
