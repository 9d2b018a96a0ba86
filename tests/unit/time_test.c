/* The calendar and zones, against the C library. */
#include "unit.h"

#include <time.h>

#include "base/line.h"
#include "base/zone.h"

static const char *const zones[] = { "UTC", "Europe/Berlin", "America/St_Johns",
				     "Australia/Lord_Howe" };

START_TEST(times_print_and_convert_as_the_c_library_says)
{
	setenv("TZ", zones[_i], true);
	zone_use(zones[_i]);
	for (int round = 0; round < 200000; round++) {
		time_t utc = (time_t)unit_random(UINT32_MAX);
		AUTO_BUF text = { 0 };
		char expected[64];
		struct tm tm;
		int64_t first;
		int64_t second;

		strftime(expected, sizeof(expected), "%FT%T.000042%z", localtime_r(&utc, &tm));
		time_print(&text, utc * MICROS + 42);
		memmove(text.at + TIME_TEXT - 3, text.at + TIME_TEXT - 2, 2); /* %z has no colon */
		text.len--;

		struct civil local = zone_civil(utc);

		zone_moments(civil_to_seconds(&local), &first, &second);
		if (strcmp(buf_string(&text), expected) != 0 || !civil_is_valid(&local) ||
		    (utc != first && utc != second))
			ck_abort_msg("%s is not %s", text.at, expected);
	}
}

START_TEST(days_that_do_not_exist_are_invalid)
{
	ck_assert(civil_is_valid(&(struct civil){ 2000, 2, 29 }));
	ck_assert(!civil_is_valid(&(struct civil){ 2100, 2, 29 }));
	ck_assert(!civil_is_valid(&(struct civil){ 2024, 4, 31 }));
	ck_assert(!civil_is_valid(&(struct civil){ 2024, 13, 1 }));
	ck_assert(!civil_is_valid(&(struct civil){ 2024, 1, 1, 24, 0, 1 }));
}

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, times_print_and_convert_as_the_c_library_says, 0,
			    COUNT_OF(zones));
	tcase_add_test(tests, days_that_do_not_exist_are_invalid);
}
