#include "parse/time/stamp.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "unit.h"

/* The text, and what is read from it followed by | and what is left. */
static const char *const spellings[][2] = {
	{ "2024-05-02T10:00:00Z a", "2024-05-02 10:00:00 utc| a" },
	{ "2024-05-02_10:00:00.123456789+02:00", "2024-05-02 08:00:00.123456789 utc|" },
	{ "2024-05-02 10:00:00,120 ", "2024-05-02 10:00:00.120000000 local| " },
	{ "2024-05-02 10:00:00,7,8", "2024-05-02 10:00:00 local|,7,8" },
	{ "2024-05-02 10:00:00-0530", "2024-05-02 15:30:00 utc|" },
	{ "2024-05-02 10:00:00+02 a", "2024-05-02 08:00:00 utc| a" },
	{ "2024-05-02 10:00:00 -12 degrees", "2024-05-02 10:00:00 local| -12 degrees" },
	{ "2024-05-02 10:00:00 +0200 CEST a", "2024-05-02 08:00:00 utc| a" },
	{ "2024/05/02 10:00:00 GMT+0100", "2024-05-02 09:00:00 utc|" },
	{ "2024.05.02 10:00 UTC", "2024-05-02 10:00:00 utc|" },
	{ "2005-06-03-15.42.50.675872", "2005-06-03 15:42:50.675872000 local|" },
	{ "Sun Dec 04 04:47:44 2005]", "2005-12-04 04:47:44 local|]" },
	{ "Sun Dec  4 04:47:44 CET 2005", "2005-12-04 03:47:44 utc|" },
	{ "Sun Dec  4 04:47:44 CST 2005", "2005-12-04 04:47:44 local|" },
	{ "Sun Dec  4 04:47:44 LHDT 2005", "2005-12-04 04:47:44 local|" },
	{ "Sun Dec  4 04:47:44 PM -03 2005", "2005-12-04 19:47:44 utc|" },
	{ "Sun 04 Dec 2005 12:47:44 AM UTC", "2005-12-04 00:47:44 utc|" },
	{ "Sun, 4 Dec 2005 04:47:44 +0100", "2005-12-04 03:47:44 utc|" },
	{ "Dec  5 04:47:44 pm cron:", "2000-12-05 04:47:44 yearless| pm cron:" },
	{ "Dec  5 04:47:44.5 EST a", "2000-12-05 04:47:44.500000000 yearless -300| a" },
	{ "Dec  5 04:47:44 EST-01 a", "2000-12-05 04:47:44 yearless| EST-01 a" },
	{ "Dec  5 04:47:44 +0530 a", "2000-12-05 04:47:44 yearless +330| a" },
	{ "Dec  5 04:47:44 CST a", "2000-12-05 04:47:44 yearless| a" },
	{ "Dec  5 04:47:44-05:17:44", "2000-12-05 04:47:44 yearless|-05:17:44" },
	{ "2024-05-02 10:00:00-11:30:00", "2024-05-02 10:00:00 local|-11:30:00" },
	{ "2024-05-02 10:00:00 +07,a", "2024-05-02 03:00:00 utc|,a" },
	{ "2024-05-02 10:00:00 -03 a", "2024-05-02 13:00:00 utc| a" },
	{ "2024-05-02 10:00:00 +10 LOG:", "2024-05-02 00:00:00 utc| LOG:" },
	{ "2024-05-02 10:00:00 -01.5 a", "2024-05-02 10:00:00 local| -01.5 a" },
	{ "2024-05-02 10:00:00 UTC+8", "2024-05-02 02:00:00 utc|" },
	{ "2024-05-02 10:00:00 ACST", "2024-05-02 00:30:00 utc|" },
	{ "2024-05-02 10:00:00 NST", "2024-05-02 13:30:00 utc|" },
	{ "5/2/2024 1:00:00 PM-0600 a", "2024-05-02 19:00:00 utc| a" },
	{ "5/2/2024 1:00:00 p.m. a", "2024-05-02 13:00:00 local| a" },
	{ "2024 May  2 10:00:00 CET:", "2024-05-02 09:00:00 utc|:" },
	{ "E502 10:00:00.5 a", "2000-05-02 10:00:00.500000000 yearless| a" },
	{ "E501 10:00:00 a", "none|E501 10:00:00 a" },
	{ "5月 02 10:00:00 a", "2000-05-02 10:00:00 yearless| a" },
	{ "11월  2 10:00:00 a", "2000-11-02 10:00:00 yearless| a" },
	{ "2024年  5月  2日 木曜日 10:00:00 JST", "2024-05-02 01:00:00 utc|" },
	{ "мая 02 10:00:00 a", "2000-05-02 10:00:00 yearless| a" },
	{ "paź 02 10:00:00 a", "2000-10-02 10:00:00 yearless| a" },
	{ "Δεκ 02 10:00:00 a", "2000-12-02 10:00:00 yearless| a" },
	{ "Dec  5 04:47:44 2048 bytes", "2000-12-05 04:47:44 yearless| 2048 bytes" },
	{ "Feb 25 2025 13:59:45", "2025-02-25 13:59:45 local|" },
	{ "Dec 5, 2005 4:47:44 PM", "2005-12-05 16:47:44 local|" },
	{ "05/Dec/2005:04:47:44 +0000]", "2005-12-05 04:47:44 utc|]" },
	{ "05/02/2024 10:00:00;E", "2024-05-02 10:00:00 local|;E" },
	{ "13/02/2024 10:00:00", "2024-02-13 10:00:00 local|" },
	{ "05.02.2024 10:00:00", "2024-02-05 10:00:00 local|" },
	{ "17/06/09 20:10:40", "2017-06-09 20:10:40 local|" },
	{ "081109 203615 148", "2008-11-09 20:36:15 local| 148" },
	{ "20261225-114423", "2026-12-25 11:44:23 local|" },
	{ "I1225 11:44:23.949 7", "2000-12-25 11:44:23.949000000 yearless| 7" },
	{ "03-17 16:13:38.811", "2000-03-17 16:13:38.811000000 yearless|" },
	{ "10.30 16:49:06]", "2000-10-30 16:49:06 yearless|]" },
	{ "3024-05-02 10:00:00", "3024-05-02 10:00:00 local|" },
	{ "2023-02-29 10:00:00", "impossible|" },
	{ "0000-01-01 10:00:00", "impossible|" },
	{ "Dec  5 25:00:00", "impossible|" },
	{ "1663033121375,", "2022-09-13 01:38:41.375000000 utc|," },
	{ "1663033121.5 a", "2022-09-13 01:38:41.500000000 utc| a" },
	{ "2024-05-02", "none|2024-05-02" },
	{ "524288 131072", "none|524288 131072" },
	{ "10.1.2.3 10:00:00", "none|10.1.2.3 10:00:00" },
	{ "May 5 jobs", "none|May 5 jobs" },
	{ "999999999", "none|999999999" },
};

static void describe(struct buf *out, struct slice text)
{
	static const char *const kinds[] = { "none", " utc", " local", " yearless", "impossible" };
	struct stamp stamp = { 0 };
	struct slice fraction;

	if ((stamp_take(&text, &stamp, &fraction) || stamp_take_epoch(&text, &stamp, &fraction)) &&
	    stamp.kind != STAMP_IMPOSSIBLE) {
		struct civil c = civil_from_seconds(stamp.seconds);

		buf_printf(out, "%d-%02d-%02d %02d:%02d:%02d", c.year, c.month, c.day, c.hour,
			   c.minute, c.second);
		if (fraction.len)
			buf_printf(out, ".%09u", stamp.nanos);
	}
	buf_adds(out, kinds[stamp.kind]);
	if (stamp.zone)
		buf_printf(out, " %+d", (stamp.zone - STAMP_ZONE_UTC) * 15);
	buf_printf(out, "|%.*s", FMT(text));
}

START_TEST(a_spelling_is_read)
{
	AUTO_BUF out = { 0 };

	describe(&out, slice_of(spellings[_i][0]));
	assert_text(buf_slice(&out), slice_of(spellings[_i][1]));
}
END_TEST

START_TEST(a_cut_time_is_not_read_past_its_end)
{
	struct slice whole = slice_of(spellings[_i][0]);

	for (size_t n = 1; n < whole.len; n++) {
		AUTO_BUF in_place = { 0 };
		AUTO_BUF alone = { 0 };
		char *copy = memcpy(xmalloc(n), whole.ptr, n);

		describe(&in_place, slice_head(whole, n));
		describe(&alone, (struct slice){ copy, n });
		free(copy);
		assert_text(buf_slice(&in_place), buf_slice(&alone));
	}
}
END_TEST

START_TEST(the_caller_can_choose_the_order)
{
	struct date_doubt doubt = { .allowed = ORDER_DAY_FIRST };
	struct slice text = S("05/02/2024 10:00:00");
	struct stamp stamp;

	ck_assert(stamp_take_ordered(&text, &doubt, &stamp, &(struct slice){ 0 }));
	ck_assert_int_eq(civil_from_seconds(stamp.seconds).month, 2);
	ck_assert_uint_eq(doubt.possible, ORDER_DAY_FIRST | ORDER_MONTH_FIRST);
}
END_TEST

void unit_add(TCase *tests)
{
	int count = sizeof(spellings) / sizeof(*spellings);

	tcase_add_loop_test(tests, a_spelling_is_read, 0, count);
	tcase_add_loop_test(tests, a_cut_time_is_not_read_past_its_end, 0, count);
	tcase_add_test(tests, the_caller_can_choose_the_order);
}
