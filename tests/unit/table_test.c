/* Numbers, rows and the search for a table's header. */
#include "parse/number_read.h"
#include "parse/table_sniff.h"
#include "unit.h"

static struct number number_of(const char *text)
{
	struct number_reading reading;

	ck_assert_int_eq(number_read(slice_of(text), '.', &reading), CELL_NUMBER);
	return reading.number;
}

static void assert_number(struct number n, const char *expected)
{
	AUTO_BUF out = { 0 };

	number_print(&out, n);
	assert_text(buf_slice(&out), slice_of(expected));
}

static const struct {
	const char *text, *number, *unit;
	char decimal;
	bool ambiguous;
} numbers[] = {
	{ "0", "0", "", '.' },
	{ "-25", "-25", "", '.' },
	{ "+7", "7", "", '.' },
	{ "\u22123.5", "-3.5", "", '.' },
	{ "18446744073709551615", "18446744073709551615", "", '.' },
	{ "-9223372036854775808", "-9223372036854775808", "", '.' },
	{ ".506", "0.506", "", '.' },
	{ "0.290000", "0.290000", "", '.' },
	{ "1.5E+09", "1500000000", "", '.' },
	{ "2,5e-3", "0.0025", "", ',' },
	{ "1.25e-300", "1.25e-300", "", '.' },
	{ "1,234,567", "1234567", "", '.' },
	{ "12,34,567.50", "1234567.50", "", '.' },
	{ "1.234.567,5", "1234567.5", "", ',' },
	{ "1\u00a0234,5", "1234.5", "", ',' },
	{ "1 234 567 B", "1234567", "B", '.' },
	{ "1'234", "1234", "", '.' },
	{ "100.50 W", "100.50", "W", '.' },
	{ "97%", "97", "%", '.' },
	{ "3.2GiB/s", "3.2", "GiB/s", '.' },
	{ "8 events", "8", "events", '.' },
	{ "0,125", "0.125", "", ',' },
	{ "1234.567", "1234.567", "", '.' },
	{ "1,234", "1234", "", '.', true },
	{ "1,234", "1.234", "", ',', true },
	{ "1.234 s", "1.234", "s", '.', true },
};

START_TEST(reads_numbers)
{
	struct number_reading reading;

	ck_assert_int_eq(number_read(slice_of(numbers[_i].text), numbers[_i].decimal, &reading),
			 CELL_NUMBER);
	assert_number(reading.number, numbers[_i].number);
	assert_text(reading.unit, slice_of(numbers[_i].unit));
	ck_assert_int_eq(reading.ambiguous, numbers[_i].ambiguous);
}

START_TEST(tells_missing_from_text)
{
	static const char *const missing[] = {
		"", "-", "N/A", "[N/A]", "<not counted>", "nan", "[Not Supported]", "#DIV/0!"
	};
	static const char *const texts[] = { "cn04",   "2mm",      "0x83",     "7_2",   "1,23",
					     "1,2345", "0,123",    "1,234,56", "1.2.3", "12:30",
					     "1e",     "1e99999",  ".",        "+",     "5-",
					     "1 2",    "1,234 567" };
	struct number_reading reading;

	for (size_t i = 0; i < COUNT_OF(missing); i++)
		ck_assert_msg(number_read(slice_of(missing[i]), '.', &reading) == CELL_MISSING,
			      "%s", missing[i]);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		ck_assert_msg(number_read(slice_of(texts[i]), '.', &reading) == CELL_TEXT, "%s",
			      texts[i]);
}

START_TEST(finds_the_decimal_mark)
{
	ck_assert_int_eq(number_decimal_mark(S("12,5")), ',');
	ck_assert_int_eq(number_decimal_mark(S("1.234.567")), ',');
	ck_assert_int_eq(number_decimal_mark(S("0.125")), '.');
	ck_assert_int_eq(number_decimal_mark(S("1,234")), 0);
	ck_assert_int_eq(number_decimal_mark(S("192.168.100.200")), 0);
}

START_TEST(computes_exactly)
{
	struct number most = number_of("18446744073709551615");

	assert_number(number_add(most, most), "36893488147419103230");
	assert_number(number_add(number_of("0.1"), number_of("0.02")), "0.12");
	assert_number(number_add(number_of("1e300"), number_of("1e-300")), "1e300");
	assert_number(number_add(number_of("0e300"), number_of("1e-300")), "1e-300");
	assert_number(number_divide(number_add(most, most), 2), "18446744073709551615");
	assert_number(number_divide(number_of("-2"), 3), "-0.666666666666667");
	assert_number(number_divide(number_of("0"), 3), "0");
	ck_assert_int_eq(number_compare(number_of("1.50"), number_of("15e-1")), 0);
	ck_assert_int_eq(number_compare(number_of("-1e300"), number_of("-5")), -1);
	ck_assert_int_eq(number_compare(number_of("1e-300"), number_of("0")), 1);
}

START_TEST(numbers_survive_storing_and_printing)
{
	for (int i = 0; i < 2000; i++) {
		AUTO_BUF out = { 0 };
		__int128 digits = (__int128)unit_random(1ULL << unit_random(60)) << unit_random(60);
		struct number n = { unit_random(2) ? digits : -digits,
				    (int32_t)unit_random(200) - 100 };

		put_number(&out, n);

		struct wire whole = { buf_slice(&out) };
		struct wire cut = { slice_head(buf_slice(&out), unit_random(out.len)) };
		struct number back = get_number(&whole);

		get_number(&cut);
		ck_assert(back.digits == n.digits && back.exponent == n.exponent && !whole.bad &&
			  cut.bad);
		out.len = 0;
		number_print(&out, n);
		ck_assert_int_eq(number_compare(number_of(buf_string(&out)), n), 0);
	}
}

static const struct {
	const char *text, *cells;
	size_t lines;
	enum row_status status;
} rows[] = {
	{ "a,b\nc,d", "a|b|", 1 },
	{ "\xef\xbb\xbf a , b ,\r", "a|b||", 1 },
	{ "\"a,b\", \"say \"\"hi\"\"\" ,\"\"", "a,b|say \"hi\"||", 1 },
	{ "1,\"a\r\n\nb\",2\r\n3", "1|a\n\nb|2|", 3 },
	{ "5\" disk,\"big\" run", "5\" disk|\"big\" run|", 1 },
	{ "1,\"a\nb", "", 1, ROW_UNFINISHED },
	{ "1,\"a\n2,\"b\"", "", 1, ROW_BAD_QUOTE },
};

START_TEST(splits_rows)
{
	AUTO_FREE line_list lines = { 0 };
	AUTO_CSV_ROW row = { 0 };
	AUTO_BUF joined = { 0 };

	lines_split(&lines, slice_of(rows[_i].text));
	ck_assert_int_eq(csv_row_split(&row, lines.at, lines.len, ','), rows[_i].status);
	vec_each(cell, &row.cells)
		buf_printf(&joined, "%.*s|", FMT(*cell));
	assert_text(buf_slice(&joined), slice_of(rows[_i].cells));
	ck_assert_uint_eq(row.lines, rows[_i].lines);
}

static const struct {
	const char *text;
	size_t header, data;
	char delimiter; /* 0 if it is no table */
} layouts[] = {
	{ "a,b\n1,2\n", 0, 1, ',' },
	{ "sep=;\nReport;\n\na;b\n1,5;2\n", 3, 4, ';' },
	{ "# made by me, today\na,b\n1,2\n", 1, 2, ',' },
	{ "#a\tb, c\n1\t2\n", 0, 1, '\t' },
	{ "Runs,5,,\nwho,,counts,\nk,n,a,b\n,,W,s\nx,y,1,2\n", 2, 4, ',' },
	{ "k,a,b\nx,N/A,N/A\ny,1,2\n", 0, 1, ',' },
	{ "# started, today\n\n4000,,cycles,200,100.00,,\n<not counted>,,x,0,0.00,,\n" },
	{ "JobID|NCPUS\n1|4\n" },
	{ "Jan 1 10:00:00 up, load\nJan 1 10:00:01 up, 3\n" },
};

START_TEST(finds_the_header)
{
	AUTO_FREE line_list lines = { 0 };
	struct table_layout layout;

	lines_split(&lines, slice_of(layouts[_i].text));
	ck_assert_int_eq(table_sniff(&lines, 2, &layout), layouts[_i].delimiter != 0);
	ck_assert_int_eq(layout.delimiter, layouts[_i].delimiter);
	ck_assert_uint_eq(layout.header, layouts[_i].header);
	ck_assert_uint_eq(layout.data, layouts[_i].data);
}

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, reads_numbers, 0, COUNT_OF(numbers));
	tcase_add_test(tests, tells_missing_from_text);
	tcase_add_test(tests, finds_the_decimal_mark);
	tcase_add_test(tests, computes_exactly);
	tcase_add_test(tests, numbers_survive_storing_and_printing);
	tcase_add_loop_test(tests, splits_rows, 0, COUNT_OF(rows));
	tcase_add_loop_test(tests, finds_the_header, 0, COUNT_OF(layouts));
}
