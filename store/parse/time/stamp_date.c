/* The date that a time starts with, in all its spellings but ISO's. */
#include "parse/time/iso.h"
#include "parse/time/month_names.h"
#include "parse/time/stamp_scan.h"

/* Takes a name or its first three letters or more. Returns its place from 1, or 0. */
static int take_name(struct slice *in, const char (*names)[10], int count)
{
	if (in->len < 3)
		return 0;

	const char start[] = { (char)(in->ptr[0] | 0x20), (char)(in->ptr[1] | 0x20),
			       (char)(in->ptr[2] | 0x20) };
	int i = 0;

	while (i < count &&
	       (start[0] != names[i][0] || start[1] != names[i][1] || start[2] != names[i][2]))
		i++;
	if (i == count)
		return 0;

	size_t length = 0;

	for (; is_letter(peek(*in, length)); length++)
		if ((in->ptr[length] | 0x20) != names[i][length])
			return 0;
	*in = slice_from(*in, length);
	return i + 1;
}

static bool take_month_name(struct stamp_scan *s)
{
	static const char names[][10] = { "january",   "february", "march",    "april",
					  "may",       "june",     "july",     "august",
					  "september", "october",  "november", "december" };

	s->civil.month = take_name(&s->in, names, 12);
	s->month_named = s->civil.month;
	return s->month_named;
}

static bool take_weekday(struct stamp_scan *s)
{
	static const char names[][10] = { "monday", "tuesday",  "wednesday", "thursday",
					  "friday", "saturday", "sunday" };

	s->has_weekday = take_name(&s->in, names, 7);
	if (s->has_weekday)
		skip_char(&s->in, ',');
	return s->has_weekday && skip_spaces(&s->in);
}

static int full_year(int two_digits)
{
	return two_digits + (two_digits < 69 ? 2000 : 1900);
}

/* Dec  5, Dec-05, Dec05, December 5, 2005: what follows the month. */
static bool take_day_and_year(struct stamp_scan *s)
{
	bool apart = skip_spaces(&s->in) || take_one_of(&s->in, "-/");

	if (!slice_take_int(&s->in, apart ? 1 : 2, 2, &s->civil.day))
		return false;

	struct slice rest = s->in;

	skip_char(&rest, ',');
	s->has_year = take_one_of(&rest, " -/") && slice_take_int(&rest, 4, 4, &s->civil.year);
	if (s->has_year)
		s->in = rest;
	return true;
}

static bool take_foreign_date(struct stamp_scan *s, struct slice start)
{
	s->in = start;
	s->civil.month = month_take_foreign(&s->in);
	s->month_named = s->civil.month;
	return s->month_named && take_day_and_year(s);
}

/* 05/Dec/2005, 5 Dec 2005, 05-Dec-05, 5 Dec: what follows the month. */
static void take_year_after_month(struct stamp_scan *s, char separator)
{
	struct slice rest = s->in;

	if (!skip_char(&rest, separator))
		return;
	s->has_year = slice_take_int(&rest, 4, 4, &s->civil.year);
	if (!s->has_year && peek(rest, 2) == ' ' && slice_take_int(&rest, 2, 2, &s->civil.year)) {
		s->civil.year = full_year(s->civil.year);
		s->has_year = true;
	}
	if (s->has_year)
		s->in = rest;
}

/* A day or month of one or two digits, where one may be padded with a space. */
static bool take_padded(struct slice *in, int *value)
{
	if (peek(*in, 0) == ' ' && is_digit(peek(*in, 1)) && !is_digit(peek(*in, 2)))
		skip_char(in, ' ');
	return slice_take_int(in, 1, 2, value);
}

/* 2026/12/25, 2026-1-5 or 2026 Dec 25. */
static bool take_year_first(struct stamp_scan *s)
{
	s->civil.year = take_digits(&s->in, 4);
	s->has_year = true;

	char separator = take_one_of(&s->in, "-/. ");
	bool numeric = separator != ' ' && take_padded(&s->in, &s->civil.month);

	return separator && (numeric || take_month_name(s)) && skip_char(&s->in, separator) &&
	       take_padded(&s->in, &s->civil.day);
}

/* A number and its unit in Chinese, Japanese or Korean, perhaps after spaces. */
static bool take_counted(struct slice *in, struct slice han, struct slice hangul, int *value)
{
	struct slice rest = *in;

	skip_spaces(&rest);
	if (!slice_take_int(&rest, 1, 4, value) ||
	    !(slice_skip(&rest, han) || slice_skip(&rest, hangul)))
		return false;
	*in = rest;
	return true;
}

/* 12月 25, or 2026年 12月 25日 and perhaps a weekday. */
static bool take_east_asian_date(struct stamp_scan *s)
{
	s->has_year = take_counted(&s->in, S("年"), S("년"), &s->civil.year);
	s->month_named = take_counted(&s->in, S("月"), S("월"), &s->civil.month);
	if (!s->month_named || !take_counted(&s->in, S("日"), S("일"), &s->civil.day))
		return s->month_named && take_day_and_year(s);

	struct slice rest = s->in;

	if (skip_char(&rest, ' ') && peek(rest, 0) & 0x80 &&
	    slice_take_until_space(&rest).len == strlen("金曜日"))
		s->in = rest;
	return true;
}

/* 1225, 261225 or 20261225. */
static bool take_compact_date(struct stamp_scan *s, size_t digits)
{
	if (digits != 4 && digits != 6 && digits != 8)
		return false;
	s->civil.year = take_digits(&s->in, digits - 4);
	if (digits == 6)
		s->civil.year = full_year(s->civil.year);
	s->civil.month = take_digits(&s->in, 2);
	s->civil.day = take_digits(&s->in, 2);
	s->has_year = digits > 4;
	s->compact = true;
	return true;
}

/* What follows the level in glog's I1225. PyTorch leaves out a month's zero: E304. */
static bool take_glog_date(struct stamp_scan *s)
{
	if (count_digits(s->in) != 3)
		return take_compact_date(s, count_digits(s->in));
	s->civil.month = take_digits(&s->in, 1);
	s->civil.day = take_digits(&s->in, 2);
	/* E501 is also a linter's code. */
	return peek(s->in, 0) == ' ' && peek(s->in, 9) == '.';
}

/* The numbers of a date whose spelling does not say which is which. */
struct loose_date {
	int field[3];
	size_t year_digits; /* of the last field */
};

static struct civil in_order(const struct loose_date *date, enum date_order order)
{
	const int *field = date->field;
	int year = date->year_digits == 2 ? full_year(field[2]) : field[2];

	if (order == ORDER_YEAR_FIRST)
		return (struct civil){ .year = full_year(field[0]),
				       .month = field[1],
				       .day = field[2] };
	return (struct civil){ .year = date->year_digits ? year : STAMP_LEAP_YEAR,
			       .month = field[order == ORDER_DAY_FIRST],
			       .day = field[order == ORDER_MONTH_FIRST] };
}

/*
 * Reads the date in the best order that the caller allows, and tells the caller about the others.
 */
static void choose_order(struct stamp_scan *s, const struct loose_date *date, char separator)
{
	unsigned orders = ORDER_MONTH_FIRST | ORDER_DAY_FIRST;
	unsigned usual =
		separator != '/' && date->year_digits ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
	unsigned possible = 0;

	s->doubt->usual = date->year_digits == 2 && separator != '.' ? ORDER_MONTH_FIRST : usual;
	s->doubt->year_is_usual = date->year_digits == 2 && separator != '.';
	if (date->year_digits == 2)
		orders |= ORDER_YEAR_FIRST;
	if (s->doubt->year_is_usual)
		usual = ORDER_YEAR_FIRST;
	for (unsigned order = 1; order <= orders; order *= 2) {
		struct civil civil = in_order(date, order);

		possible |= civil_is_valid(&civil) ? order : 0;
		s->doubt->as[order / 2].year = (short)(date->year_digits ? civil.year : 0);
		s->doubt->as[order / 2].month = (uint8_t)civil.month;
		s->doubt->as[order / 2].day = (uint8_t)civil.day;
	}

	unsigned choice = s->doubt->allowed & orders ? s->doubt->allowed & orders : orders;

	choice = choice & possible ? choice & possible : choice;
	choice = choice & s->doubt->preferred ? choice & s->doubt->preferred : choice;
	s->doubt->possible = possible;
	s->doubt->used = choice & usual ? usual : choice & -choice;
	s->civil = in_order(date, s->doubt->used);
	s->has_year = date->year_digits;
}

/* A date that starts with one or two digits. */
static bool take_short_first(struct stamp_scan *s, size_t digits)
{
	struct loose_date date = { .field = { take_digits(&s->in, digits) } };
	char separator = take_one_of(&s->in, "/-. ");

	if (separator && take_month_name(s)) {
		s->civil.day = date.field[0];
		take_year_after_month(s, separator);
		return true;
	}

	size_t second = count_digits(s->in);

	if (!separator || separator == ' ' || !take_padded(&s->in, &date.field[1]))
		return false;
	if (skip_char(&s->in, separator)) {
		date.year_digits = count_digits(s->in);
		if (date.year_digits == 3 || !slice_take_int(&s->in, 2, 4, &date.field[2]))
			return false;
	} else if (digits != 2 || second != 2) {
		return false;
	}
	choose_order(s, &date, separator);
	/* Without a year, two numbers that make no date are just numbers. */
	return date.year_digits == 4 || s->doubt->possible;
}

bool stamp_take_other_date(struct stamp_scan *s)
{
	if (is_digit(peek(s->in, 1)) && take_one_of(&s->in, "IWEFDV"))
		return take_glog_date(s);
	if (is_letter(peek(s->in, 0)) || peek(s->in, 0) & 0x80) {
		struct slice start = s->in;

		if (take_month_name(s) && take_day_and_year(s))
			return true;
		s->in = start;
		if (!take_weekday(s))
			return take_foreign_date(s, start);
		if (take_month_name(s))
			return take_day_and_year(s);
	}

	size_t digits = count_digits(s->in);

	if (peek(s->in, digits) & 0x80)
		return take_east_asian_date(s);
	if (digits == 4)
		return take_year_first(s);
	return digits == 1 || digits == 2 ? take_short_first(s, digits)
					  : take_compact_date(s, digits);
}
