/*
 * The Gregorian calendar, with no zone: seconds count from 1970-01-01T00:00:00 on the same clock as
 * the date.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };
enum { ZONE_STEP = 15 * MINUTE }; /* time zones differ by multiples of this */

struct civil {
	int year, month, day, hour, minute, second; /* month and day count from 1 */
};

/* Whether the day exists. 24:00:00 and a leap second pass, as programs write them. */
bool civil_is_valid(const struct civil *c);
int64_t civil_to_seconds(const struct civil *c);
struct civil civil_from_seconds(int64_t seconds);

/* Rounds down, also below zero. */
static inline int64_t floor_div(int64_t a, int64_t b)
{
	return a / b - (a % b < 0);
}
