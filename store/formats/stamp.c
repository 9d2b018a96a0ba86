#include "formats/stamp.h"

enum { NANOS = 1000000000, NANO_DIGITS = 9 };

/* A time while it is being read. */
struct scan {
	struct slice in;
	struct civil civil;
	struct date_doubt *doubt;
	struct slice fraction;
	uint32_t millis; /* where they are written as a number, not as a fraction */
	int offset;      /* seconds east of UTC */
	bool has_offset, has_year, has_weekday;
	bool month_named;
	bool compact; /* the date has no separators, so the clock needs none */
};

static char peek(struct slice in, size_t at)
{
	return (char)(at < in.len ? in.ptr[at] : 0);
}

static bool skip_char(struct slice *in, char c)
{
	if (!in->len || *in->ptr != c)
		return false;
	*in = slice_from(*in, 1);
	return true;
}

static bool skip_spaces(struct slice *in)
{
	bool any = false;

	while (skip_char(in, ' '))
		any = true;
	return any;
}

/* Takes one of `choices` and returns it, or returns 0. */
static inline char take_one_of(struct slice *in, const char *choices)
{
	for (; *choices; choices++)
		if (skip_char(in, *choices))
			break;
	return *choices;
}

static size_t count_digits(struct slice in)
{
	size_t n = 0;

	while (is_digit(peek(in, n)))
		n++;
	return n;
}

static struct slice leading_letters(struct slice in)
{
	size_t n = 0;

	while (is_letter(peek(in, n)))
		n++;
	return slice_head(in, n);
}

/* The caller has seen that there are n digits. */
static inline int take_digits(struct slice *in, size_t n)
{
	int value = 0;

	for (size_t i = 0; i < n; i++)
		value = value * 10 + peek(*in, i) - '0';
	*in = slice_from(*in, n);
	return value;
}

/* Takes a whole run of digits, if it has such a length. */
static inline bool take_number(struct slice *in, size_t shortest, size_t longest, int *value)
{
	size_t n = count_digits(*in);

	if (n < shortest || n > longest)
		return false;
	*value = take_digits(in, n);
	return true;
}

/* The value of the two digits there, or -1. */
static inline int pair_at(const char *at)
{
	return is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + at[1] - '0' : -1;
}

/* A short cut for the usual dates and clocks: 26-12-25 and 11:44:23, with no digit after them. */
static inline bool take_three_pairs(struct slice *in, char separator, int *a, int *b, int *c)
{
	enum { LENGTH = sizeof("11:44:23") - 1 };
	const char *at = in->ptr;

	if (in->len < LENGTH || at[2] != separator || at[5] != separator ||
	    is_digit(peek(*in, LENGTH)))
		return false;

	int pairs[] = { pair_at(at), pair_at(at + 3), pair_at(at + 6) };

	if ((pairs[0] | pairs[1] | pairs[2]) < 0)
		return false;
	*a = pairs[0];
	*b = pairs[1];
	*c = pairs[2];
	*in = slice_from(*in, LENGTH);
	return true;
}

/* Takes a name or its first three letters or more. Returns its place from 1, or 0. */
static int take_name(struct slice *in, const char (*names)[10], int count)
{
	struct slice word = leading_letters(*in);

	if (word.len < 3 || word.len >= sizeof(*names))
		return 0;
	for (int i = 0; i < count; i++) {
		size_t same = 0;

		while (same < word.len && (word.ptr[same] | 0x20) == names[i][same])
			same++;
		if (same == word.len) {
			*in = slice_from(*in, word.len);
			return i + 1;
		}
	}
	return 0;
}

static bool take_month_name(struct scan *s)
{
	static const char names[][10] = { "january",   "february", "march",    "april",
					  "may",       "june",     "july",     "august",
					  "september", "october",  "november", "december" };

	s->civil.month = take_name(&s->in, names, 12);
	s->month_named = s->civil.month;
	return s->month_named;
}

static bool take_weekday(struct scan *s)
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
static bool take_day_and_year(struct scan *s)
{
	bool apart = skip_spaces(&s->in) || take_one_of(&s->in, "-/");

	if (!take_number(&s->in, apart ? 1 : 2, 2, &s->civil.day))
		return false;

	struct slice rest = s->in;

	skip_char(&rest, ',');
	s->has_year = take_one_of(&rest, " -/") && take_number(&rest, 4, 4, &s->civil.year);
	if (s->has_year)
		s->in = rest;
	return true;
}

/* 05/Dec/2005, 5 Dec 2005, 05-Dec-05, 5 Dec: what follows the month. */
static void take_year_after_month(struct scan *s, char separator)
{
	struct slice rest = s->in;

	if (!skip_char(&rest, separator))
		return;
	s->has_year = take_number(&rest, 4, 4, &s->civil.year);
	if (!s->has_year && peek(rest, 2) == ' ' && take_number(&rest, 2, 2, &s->civil.year)) {
		s->civil.year = full_year(s->civil.year);
		s->has_year = true;
	}
	if (s->has_year)
		s->in = rest;
}

static bool take_year_first(struct scan *s)
{
	struct civil *c = &s->civil;
	int century = take_digits(&s->in, 2) * 100;

	s->has_year = true;
	if (take_three_pairs(&s->in, '-', &c->year, &c->month, &c->day)) {
		c->year += century;
		return true;
	}
	c->year = century + take_digits(&s->in, 2);

	char separator = take_one_of(&s->in, "-/. ");
	bool numeric = separator != ' ' && take_number(&s->in, 1, 2, &s->civil.month);

	return separator && (numeric || take_month_name(s)) && skip_char(&s->in, separator) &&
	       take_number(&s->in, 1, 2, &s->civil.day);
}

/* 1225, 261225 or 20261225. */
static bool take_compact_date(struct scan *s, size_t digits)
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

static void choose_order(struct scan *s, const struct loose_date *date, char separator)
{
	unsigned orders = ORDER_MONTH_FIRST | ORDER_DAY_FIRST;
	unsigned usual =
		separator != '/' && date->year_digits ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
	unsigned possible = 0;

	if (date->year_digits == 2) {
		orders |= ORDER_YEAR_FIRST;
		usual = separator == '.' ? ORDER_DAY_FIRST : ORDER_YEAR_FIRST;
	}
	for (unsigned order = 1; order <= orders; order *= 2) {
		struct civil civil = in_order(date, order);

		possible |= civil_is_valid(&civil) ? order : 0;
	}

	unsigned choice = s->doubt->allowed & orders ? s->doubt->allowed & orders : orders;

	choice = choice & possible ? choice & possible : choice;
	s->doubt->possible = possible;
	s->doubt->used = choice & usual ? usual : choice & -choice;
	s->civil = in_order(date, s->doubt->used);
	s->has_year = date->year_digits;
}

/* A date that starts with one or two digits. */
static bool take_short_first(struct scan *s, size_t digits)
{
	struct loose_date date = { .field = { take_digits(&s->in, digits) } };
	char separator = take_one_of(&s->in, "/-. ");

	if (separator && take_month_name(s)) {
		s->civil.day = date.field[0];
		take_year_after_month(s, separator);
		return true;
	}

	size_t second = count_digits(s->in);

	if (!separator || separator == ' ' || !take_number(&s->in, 1, 2, &date.field[1]))
		return false;
	if (skip_char(&s->in, separator)) {
		date.year_digits = count_digits(s->in);
		if (date.year_digits == 3 || !take_number(&s->in, 2, 4, &date.field[2]))
			return false;
	} else if (digits != 2 || second != 2) {
		return false;
	}
	choose_order(s, &date, separator);
	/* Without a year, two numbers that make no date are just numbers. */
	return date.year_digits == 4 || s->doubt->possible;
}

static bool take_date(struct scan *s)
{
	if (is_digit(peek(s->in, 1)) && take_one_of(&s->in, "IWEF")) /* glog */
		return take_compact_date(s, count_digits(s->in));
	if (is_letter(peek(s->in, 0))) {
		if (take_month_name(s))
			return take_day_and_year(s);
		if (!take_weekday(s))
			return false;
		if (take_month_name(s))
			return take_day_and_year(s);
	}

	size_t digits = count_digits(s->in);

	if (digits == 4)
		return take_year_first(s);
	return digits == 1 || digits == 2 ? take_short_first(s, digits)
					  : take_compact_date(s, digits);
}

static bool take_separator(struct slice *in)
{
	if (take_one_of(in, "T_-:t\t;|") || slice_skip(in, S(" | ")))
		return true;

	bool comma = skip_char(in, ',');
	bool spaces = skip_spaces(in);

	if (spaces && !slice_skip(in, S("- ")))
		slice_skip(in, S("at "));
	return comma || spaces;
}

static void take_fraction(struct slice *in, struct slice *fraction)
{
	char point = peek(*in, 0);
	struct slice rest = slice_from(*in, 1);
	size_t n = point == '.' || point == ',' || point == ':' ? count_digits(rest) : 0;

	/* A comma or a colon may also begin the next field. */
	if (!n || (point == ',' && n < 3 && n < rest.len) || (point == ':' && n != 3))
		return;
	if (point == ',' && n % 3 && peek(rest, n) == ',')
		return;
	*fraction = slice_head(rest, n);
	*in = slice_from(rest, n);
}

static uint32_t nanos_of(struct slice fraction)
{
	static const uint32_t scale[] = { NANOS, 100000000, 10000000, 1000000, 100000,
					  10000, 1000,      100,      10,      1 };
	size_t n = fraction.len < NANO_DIGITS ? fraction.len : NANO_DIGITS;

	return (uint32_t)take_digits(&fraction, n) * scale[n];
}

/* 0:5:7:42 is five minutes, seven seconds and 42 milliseconds. */
static bool take_unpadded_clock(struct scan *s)
{
	struct slice rest = s->in;
	int part[4];

	for (size_t i = 0; i < 4; i++)
		if ((i && !skip_char(&rest, ':')) ||
		    !take_number(&rest, 1, i < 3 ? 2 : 3, &part[i]))
			return false;
	if (peek(rest, 0) != '|')
		return false;
	s->civil.hour = part[0];
	s->civil.minute = part[1];
	s->civil.second = part[2];
	s->millis = (uint32_t)part[3];
	s->in = rest;
	return true;
}

/* OpenSM writes its microseconds after a space, and then a thread: `123456 [A1B2C700] 0x02`. */
static void take_spaced_micros(struct scan *s)
{
	struct slice rest = slice_from(s->in, 1);

	if (peek(s->in, 7) != ' ' || peek(s->in, 8) != '[' || *s->in.ptr != ' ' ||
	    count_digits(rest) != 6 || s->fraction.len)
		return;
	s->fraction = slice_head(rest, 6);
	s->in = slice_from(rest, 6);
}

static bool take_clock(struct scan *s)
{
	struct civil *c = &s->civil;

	if (s->compact && s->has_year && count_digits(s->in) == 6) {
		c->hour = take_digits(&s->in, 2);
		c->minute = take_digits(&s->in, 2);
		c->second = take_digits(&s->in, 2);
		take_fraction(&s->in, &s->fraction);
		return civil_is_valid(c); /* or else they are two numbers */
	}
	if (s->compact && s->has_year && take_unpadded_clock(s))
		return true;
	if (take_three_pairs(&s->in, ':', &c->hour, &c->minute, &c->second)) {
		take_fraction(&s->in, &s->fraction);
		return true;
	}
	if (!take_number(&s->in, 1, 2, &c->hour))
		return false;

	char separator = take_one_of(&s->in, s->has_year ? ":.-" : ":");

	if (!separator || !take_number(&s->in, 2, 2, &c->minute))
		return false;
	if (peek(s->in, 0) != separator || !is_digit(peek(s->in, 1)))
		return separator == ':' && s->has_year && !s->compact;
	skip_char(&s->in, separator);
	if (!take_number(&s->in, 2, 2, &c->second))
		return false;
	take_fraction(&s->in, &s->fraction);
	return true;
}

static void take_meridiem(struct scan *s)
{
	struct slice rest = s->in;

	/* Java writes a narrow no-break space here. */
	if (!skip_char(&rest, ' '))
		slice_skip(&rest, S("\xe2\x80\xaf"));

	char half = to_lower(peek(rest, 0));
	char next = peek(rest, 2);

	if ((half != 'a' && half != 'p') || to_lower(peek(rest, 1)) != 'm' || is_word(next) ||
	    next == '-' || next == '.' || s->civil.hour < 1 || s->civil.hour > 12)
		return;
	s->civil.hour = s->civil.hour % 12 + (half == 'p' ? 12 : 0);
	s->in = slice_from(rest, 2);
}

/* +0200, +02:00 or +02. */
static bool take_offset(struct slice *in, int *offset)
{
	struct slice rest = *in;
	char sign = take_one_of(&rest, "+-");
	size_t digits = count_digits(rest);
	int minutes = 0;

	if (!sign || (digits != 2 && digits != 4))
		return false;

	int hours = take_digits(&rest, 2);

	if (digits == 4 || (count_digits(slice_from(rest, 1)) == 2 && skip_char(&rest, ':')))
		minutes = take_digits(&rest, 2);
	if (hours > 14 || minutes > 45 || minutes % 15 || is_word(peek(rest, 0)))
		return false;
	*offset = (sign == '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
	*in = rest;
	return true;
}

static bool take_zone_name(struct scan *s)
{
	enum { AMBIGUOUS = 99 };
	static const struct {
		char name[5];
		int hours;
	} zones[] = {
		{ "UTC", 0 },         { "GMT", 0 },         { "UT", 0 },
		{ "WET", 0 },         { "WEST", 1 },        { "CET", 1 },
		{ "CEST", 2 },        { "EET", 2 },         { "EEST", 3 },
		{ "MSK", 3 },         { "SAST", 2 },        { "HKT", 8 },
		{ "SGT", 8 },         { "AWST", 8 },        { "JST", 9 },
		{ "KST", 9 },         { "AEST", 10 },       { "AEDT", 11 },
		{ "NZST", 12 },       { "NZDT", 13 },       { "EDT", -4 },
		{ "EST", -5 },        { "MDT", -6 },        { "MST", -7 },
		{ "PDT", -7 },        { "PST", -8 },        { "AKDT", -8 },
		{ "AKST", -9 },       { "HST", -10 },       { "CST", AMBIGUOUS },
		{ "CDT", AMBIGUOUS }, { "IST", AMBIGUOUS }, { "BST", AMBIGUOUS },
		{ "AST", AMBIGUOUS },
	};
	struct slice word = leading_letters(slice_head(s->in, sizeof(zones->name)));

	if (word.len < 2 || word.len > 4 || word.ptr[1] > 'Z' || is_word(peek(s->in, word.len)))
		return false;
	for (size_t i = 0; i < sizeof(zones) / sizeof(*zones); i++) {
		if (*word.ptr != *zones[i].name || !slice_eq(word, slice_of(zones[i].name)))
			continue;
		s->in = slice_from(s->in, word.len);
		if (!s->has_offset && zones[i].hours != AMBIGUOUS) {
			s->has_offset = true;
			s->offset = zones[i].hours * HOUR;
			if (!s->offset)
				take_offset(&s->in, &s->offset); /* GMT+0100 */
		}
		return true;
	}
	return false;
}

static bool take_zone(struct scan *s)
{
	struct slice start = s->in;

	if (!is_word(peek(s->in, 1)) && take_one_of(&s->in, "Zz")) {
		s->has_offset = true;
		return true;
	}

	bool spaced = skip_char(&s->in, ' ');
	struct slice rest = s->in;

	/* After a space, -12 may well be a number of the message. */
	if (take_offset(&rest, &s->offset) && (!spaced || s->in.len - rest.len > 3 || !rest.len ||
					       s->has_weekday || slice_starts(rest, S(" [")))) {
		s->has_offset = true;
		s->in = rest;
		if (skip_char(&s->in, ' ') && !take_zone_name(s)) /* Go: +0000 UTC */
			s->in = rest;
		return true;
	}
	if (take_zone_name(s))
		return true;
	s->in = start;
	return false;
}

/* The end of `date` output: a zone, perhaps one that we do not know, and the year. */
static void take_late_year(struct scan *s)
{
	struct slice start = s->in;
	bool zoned = take_zone(s);
	struct slice rest = s->in;
	int year;

	s->in = start;
	if (!skip_char(&rest, ' '))
		return;

	struct slice word = leading_letters(rest);

	if (!zoned && s->has_weekday && word.len >= 3 && word.len <= 5 &&
	    word.ptr[word.len - 1] == 'T')
		rest = slice_from(rest, word.len + 1);
	if (!take_number(&rest, 4, 4, &year) || is_word(peek(rest, 0)) ||
	    (!s->has_weekday && (year < 1990 || year > 2039)))
		return;
	s->civil.year = year;
	s->has_year = true;
	s->in = rest;
	if (!zoned)
		take_zone(s);
}

bool stamp_take_ordered(struct slice *in, struct date_doubt *doubt, struct stamp *stamp,
			struct slice *fraction)
{
	struct scan s = { .in = *in, .doubt = doubt };

	doubt->possible = 0;
	if (!take_date(&s) || !take_separator(&s.in) || !take_clock(&s))
		return false;
	/* In syslog a host follows, which may be called pm. */
	if (s.has_year || s.has_weekday || peek(s.in, 2) == 'M')
		take_meridiem(&s);
	if (s.has_year) {
		take_zone(&s);
	} else {
		s.civil.year = 0;
		take_spaced_micros(&s);
		if (s.month_named)
			take_late_year(&s);
	}
	*stamp = stamp_from_civil(s.civil, nanos_of(s.fraction) + s.millis * (NANOS / 1000));
	if (s.has_year && !s.civil.year)
		*stamp = (struct stamp){ .kind = STAMP_IMPOSSIBLE };
	if (s.has_offset && stamp->kind == STAMP_LOCAL)
		*stamp = (struct stamp){ stamp->seconds - s.offset, stamp->nanos, STAMP_UTC };
	*fraction = s.fraction;
	*in = s.in;
	return true;
}

bool stamp_take(struct slice *in, struct stamp *stamp, struct slice *fraction)
{
	return stamp_take_ordered(in, &(struct date_doubt){ 0 }, stamp, fraction);
}

bool stamp_take_epoch(struct slice *in, struct stamp *stamp, struct slice *fraction)
{
	const uint64_t earliest = 1000000000;
	const uint64_t latest = 4000000000;
	struct slice rest = *in;
	struct slice digits = { 0 };
	uint64_t whole;
	size_t below_second = 0;

	if (!slice_take_u64(&rest, &whole))
		return false;
	for (uint64_t ticks = 1; ticks <= NANOS; ticks *= 1000, below_second += 3) {
		if (whole / ticks < earliest || whole / ticks >= latest)
			continue;

		struct slice small = slice_between(rest.ptr - below_second, rest.ptr);

		if (peek(rest, 0) == '.' || count_digits(slice_from(rest, 1)) + 1 == rest.len)
			take_fraction(&rest, &digits);
		*stamp = (struct stamp){ (int64_t)(whole / ticks),
					 nanos_of(small) + (uint32_t)(nanos_of(digits) / ticks),
					 STAMP_UTC };
		*fraction = small.len ? small : digits;
		*in = rest;
		return true;
	}
	return false;
}
