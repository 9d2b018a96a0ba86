#include "base/calendar.h"

static const int days_before_month[] = {
	0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365
};

static bool is_leap(int year)
{
	return year % 4 == 0 && (year % 100 || year % 400 == 0);
}

/* `month` may be 13, for the length of the year. */
static int day_of_year(int year, int month)
{
	return days_before_month[month - 1] + (month > 2 && is_leap(year));
}

static int64_t days_before_year(int64_t year)
{
	enum { LEAP_DAYS_BEFORE_1970 = 477 };

	return (year - 1970) * 365 + floor_div(year - 1, 4) - floor_div(year - 1, 100) +
	       floor_div(year - 1, 400) - LEAP_DAYS_BEFORE_1970;
}

bool civil_is_valid(const struct civil *c)
{
	if (c->month < 1 || c->month > 12 || c->day < 1 ||
	    c->day > day_of_year(c->year, c->month + 1) - day_of_year(c->year, c->month))
		return false;
	if (c->hour == 24)
		return !c->minute && !c->second;
	return (unsigned)c->hour < 24 && (unsigned)c->minute < 60 && (unsigned)c->second <= 60;
}

int64_t civil_to_seconds(const struct civil *c)
{
	int64_t days = days_before_year(c->year) + day_of_year(c->year, c->month) + c->day - 1;

	return ((days * 24 + c->hour) * 60 + c->minute) * 60 + c->second;
}

struct civil civil_from_seconds(int64_t seconds)
{
	enum { DAYS_IN_400_YEARS = 146097 };
	int64_t days = floor_div(seconds, DAY);
	int rest = (int)(seconds - days * DAY);
	int year = 1970 + (int)floor_div((days + 2) * 400, DAYS_IN_400_YEARS); /* or one too many */

	year -= days_before_year(year) > days;

	int day = (int)(days - days_before_year(year));
	int month = day / 32 + 1; /* or one too few */

	month += day >= day_of_year(year, month + 1);
	return (struct civil){ year,
			       month,
			       day - day_of_year(year, month) + 1,
			       rest / HOUR,
			       rest / MINUTE % 60,
			       rest % MINUTE };
}
