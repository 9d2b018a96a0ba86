#include "ingest/year/year_tracker.h"

#include "base/zone.h"

enum {
	YEAR = 366 * DAY,
	LATE = 30 * DAY, /* a step back of up to this is a late line, and a longer one a new year */
	/* A line may come from a host whose clock or zone is ahead of the file's. */
	MTIME_SLACK = DAY,
};

static int64_t leap_year_start(void)
{
	return civil_to_seconds(&(struct civil){ STAMP_LEAP_YEAR, 1, 1 });
}

uint32_t year_second(const struct stamp *stamp)
{
	return (uint32_t)(stamp->seconds - leap_year_start());
}

static bool is_near(uint32_t a, uint32_t b)
{
	return llabs((int64_t)a - b) <= DAY;
}

/* An unset clock starts at New Year, in some zone. */
static bool may_be_unset(uint32_t second)
{
	return is_near(second, 0) || is_near(second, YEAR);
}

/* A host that lost its clock may have been off for weeks. */
static bool has_returned(const struct years *y, uint32_t second)
{
	return is_near(second, y->jump.second) ||
	       (may_be_unset(y->jump.landing) && second > y->jump.second &&
		second - y->jump.second <= LATE);
}

void years_step(struct years *y, uint32_t second)
{
	int64_t step = (int64_t)second - y->second;

	if (y->jump.pending && has_returned(y, second)) {
		/* The lines between came from a clock that was not set yet. */
		y->year = y->jump.year;
		y->jump.pending = false;
	} else {
		if (y->jump.pending && !is_near(second, y->jump.landing))
			y->jump.pending = false;
		if (!y->jump.pending && llabs(step) > LATE &&
		    (llabs(step) < YEAR - LATE || (step < 0 && y->is_never_late)))
			y->jump = (__typeof__(y->jump)){ true, y->year, y->second, second };
		y->year += (step < -LATE) - (step >= YEAR - LATE && !y->is_never_late);
	}
	y->second = second;
}

void years_step_on(struct years *y, const struct stamp *stamp, int64_t mtime)
{
	uint32_t second = year_second(stamp);
	int64_t step = (int64_t)second - y->second;
	bool was_unset = may_be_unset(y->second);

	/* The log was silent from January to December. */
	if (step >= YEAR - LATE && step < YEAR - DAY && latest_year(stamp, mtime) == y->year)
		y->second = second;
	years_step(y, second);
	/* The jump to an unset clock may have been an earlier ingest's, which is not kept. */
	if (was_unset && !may_be_unset(second) && llabs(step) > LATE &&
	    latest_year(stamp, mtime) == y->year - 1) {
		y->year--;
		y->jump.pending = false;
	}
}

struct stamp stamp_in_year(const struct stamp *stamp, int year)
{
	struct civil c = civil_from_seconds(stamp->seconds);

	c.year += year - STAMP_LEAP_YEAR;
	return stamp_from_civil(c, stamp->nanos);
}

int latest_year(const struct stamp *stamp, int64_t mtime)
{
	int64_t limit = mtime + zone_offset(mtime) + MTIME_SLACK;

	for (int year = civil_from_seconds(limit).year;; year--) {
		struct stamp dated = stamp_in_year(stamp, year);

		if (dated.kind != STAMP_IMPOSSIBLE && dated.seconds <= limit)
			return year;
	}
}

int nearest_year(const struct stamp *stamp, int64_t seconds)
{
	struct civil then = civil_from_seconds(seconds);
	int year = then.year;

	then.year = STAMP_LEAP_YEAR;

	int64_t ahead = stamp->seconds - civil_to_seconds(&then);

	return year - (ahead > YEAR / 2) + (ahead < -YEAR / 2);
}
