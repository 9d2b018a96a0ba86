/* Blocks of values by column: the round trip, and every truncation and changed byte. */

#include "facts/counter/value_columns.h"
#include "unit.h"

static void put_rows(struct buf *out, __int128 widest)
{
	for (uint64_t line = 2; line < 40; line++) {
		struct sample sample = { sample_number(line, 0), line, (int64_t)line * MICROS,
					 line % 3 ? S("cn01") : S(""), S("") };

		put_sample(out, &sample, line == 2 ? 0 : line - 1);
		put_uint(out, 1); /* one label, with the first name */
		put_uint(out, 0);
		put_text(out, line % 2 ? S("solve") : S("io"));
		put_uint(out, 1 + 2 * zigzag(1));
		put_number(out, (struct number){ line == 9 ? widest : -(__int128)line,
						 -(int32_t)(line % 3) });
		put_uint(out, 2); /* the next name, missing */
		put_text(out, line % 5 ? S("N/A") : S(""));
		put_uint(out, 0);
	}
}

START_TEST(samples_come_back_as_they_were)
{
	AUTO_BUF rows = { 0 };
	AUTO_BUF columns = { 0 };
	AUTO_BUF again = { 0 };

	put_rows(&rows, (__int128)1 << 55);
	ck_assert(!samples_are_columns(buf_slice(&rows)));
	ck_assert(samples_to_columns(buf_slice(&rows), &columns));
	ck_assert(samples_are_columns(buf_slice(&columns)));
	ck_assert(columns_to_samples(buf_slice(&columns), &again));
	ck_assert(slice_eq(buf_slice(&rows), buf_slice(&again)));
	for (size_t at = 0; at < columns.len; at++) {
		again.len = 0;
		ck_assert(!columns_to_samples(slice_head(buf_slice(&columns), at), &again));
		for (int bit = 0; bit < 8; bit++) {
			columns.at[at] = (char)(columns.at[at] ^ 1 << bit);
			columns_to_samples(buf_slice(&columns),
					   &again); /* must stay within bounds */
			columns.at[at] = (char)(columns.at[at] ^ 1 << bit);
		}
	}
}
END_TEST

START_TEST(wide_numbers_stay_in_rows)
{
	AUTO_BUF rows = { 0 };
	AUTO_BUF columns = { 0 };

	put_rows(&rows, (__int128)1 << (_i ? 56 : 70));
	ck_assert(!samples_to_columns(buf_slice(&rows), &columns));
	ck_assert_uint_eq(columns.len, 0);
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_test(tests, samples_come_back_as_they_were);
	tcase_add_loop_test(tests, wide_numbers_stay_in_rows, 0, 2);
}
