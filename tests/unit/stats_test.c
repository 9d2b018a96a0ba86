/* Numbers by group, against cases worked by hand and against sorting them plainly. */

#include "fs/views/groups.h"
#include "parse/number_read.h"
#include "unit.h"

static void add_words(struct grouped_stats *stats, const char *name, const char *numbers)
{
	struct error err;
	struct number n;

	for (struct slice rest = slice_of(numbers), word; (word = slice_take_word(&rest)).len;) {
		ck_assert(number_read_plain(word, &n));
		must(grouped_stats_add(stats, slice_of(name), &n, 1, &err));
	}
}

/* The second round has no memory, so that every number goes through the temporary file. */
START_TEST(the_table_is_exact)
{
	AUTO(grouped_stats_free_p)
	struct grouped_stats *stats =
		grouped_stats_new(GROUPS_BY_NAME, _i ? 1 : GROUPED_STATS_MEMORY);
	AUTO(rendering_release) struct rendering out = { 0 };
	struct error err;

	add_words(stats, "", "-0");
	add_words(stats, "cn10", "1e3 007 1.50 -2");
	add_words(stats, "cn2", "0.1 0.2 0.30");
	add_words(stats, "10", "18446744073709551617 18446744073709551615 18446744073709551616");
	add_words(stats, "9.5", "5 5.0 5");
	add_words(stats, "a\tb", "-1.5 -1.25");
	must(groups_write_table(&out, stats, true, &err));
	assert_text(buf_slice(rendering_text(&out)),
		    S("value\tcount\tmin\tmedian\tavg\tp95\tmax\tstddev\n"
		      "9.5\t3\t5\t5\t5\t5\t5\t0\n"
		      "10\t3\t18446744073709551615\t18446744073709551616\t18446744073709551616\t"
		      "18446744073709551616.9\t18446744073709551617\t1\n"
		      "a\\tb\t2\t-1.5\t-1.375\t-1.375\t-1.2625\t-1.25\t0.176776695297\n"
		      "cn2\t3\t0.1\t0.2\t0.2\t0.29\t0.3\t0.1\n"
		      "cn10\t4\t-2\t4.25\t251.625\t851.05\t1000\t498.930418495\n"
		      "NA\t1\t0\t0\t0\t0\t0\tNA\n"));
}
END_TEST

static int compare_numbers(const void *a, const void *b)
{
	return number_compare(*(const struct number *)a, *(const struct number *)b);
}

/* The second round spills, and in the third all numbers fit integers. */
START_TEST(quantiles_are_those_of_the_sorted_numbers)
{
	enum { GROUPS = 4, MOST = 100 * GROUPS * GROUPS + 1 };
	static const size_t percents[] = { 0, 25, 50, 75, 95, 100 };
	static const uint64_t bounds[] = { 5, 100000, INT64_MAX, 1000 };
	static const uint64_t exponents[] = { 1, 3, 5, 60 };
	static struct number numbers[GROUPS][MOST];
	AUTO(grouped_stats_free_p)
	struct grouped_stats *stats =
		grouped_stats_new(GROUPS_BY_COUNT, _i == 1 ? 20000 : GROUPED_STATS_MEMORY);
	struct distribution d;
	struct slice name;
	struct error err;

	for (size_t i = 0; i < MOST; i++) {
		for (size_t g = 0; g < GROUPS; g++) {
			numbers[g][i] = (struct number){
				(__int128)unit_random(bounds[_i == 2 ? g % 2 : g]) -
					bounds[_i == 2 ? g % 2 : g] / 3,
				-(int32_t)unit_random(exponents[_i == 2 ? g % 3 : g])
			};
			if (i <= 100 * (g + 1) * (g + 1))
				must(grouped_stats_add(stats, (struct slice){ &"abcd"[g], 1 },
						       &numbers[g][i], 1, &err));
		}
	}
	for (size_t g = GROUPS; g--;) {
		ck_assert_int_eq(grouped_stats_next(stats, &name, &d, &err), 1);
		ck_assert_int_eq(*name.ptr, "abcd"[g]);
		ck_assert_uint_eq(d.count, 100 * (g + 1) * (g + 1) + 1);
		qsort(numbers[g], d.count, sizeof(struct number), compare_numbers);
		for (size_t q = 0; q < QUANTILE_COUNT; q++)
			ck_assert(!number_compare(d.quantiles[q],
						  numbers[g][d.count / 100 * percents[q]]));
	}
	ck_assert_int_eq(grouped_stats_next(stats, &name, &d, &err), 0);
}
END_TEST

START_TEST(the_picture_keeps_names_as_text)
{
	AUTO(grouped_stats_free_p)
	struct grouped_stats *stats = grouped_stats_new(GROUPS_BY_COUNT, GROUPED_STATS_MEMORY);
	AUTO(rendering_release) struct rendering out = { 0 };
	struct error err;

	add_words(stats, "<script>", "1 2 3 1e9999");
	must(groups_write_picture(&out, stats, &(struct groups_picture){ S("<q>"), S("<k>") },
				  &err));

	const char *svg = buf_string(rendering_text(&out));

	ck_assert(strstr(svg, "&lt;q&gt; per &lt;k&gt;") && strstr(svg, "&lt;script&gt;"));
	ck_assert(!strstr(svg, "<script") && !strstr(svg, "nan") && !strstr(svg, "inf"));
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, the_table_is_exact, 0, 2);
	tcase_add_loop_test(tests, quantiles_are_those_of_the_sorted_numbers, 0, 3);
	tcase_add_test(tests, the_picture_keeps_names_as_text);
}
