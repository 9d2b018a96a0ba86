#include "parse/time/stamp.h"

#include "base/clock.h"
#include "base/simd.h"
#include "parse/time/epoch.h"
#include "parse/time/iso.h"
#include "parse/time/stamp_scan.h"

enum { NANO_DIGITS = 9 };

/* ISO's spelling is by far the most common, so it comes first. */
static bool take_date(struct stamp_scan *s)
{
	struct slice rest = s->in;
	struct civil date = { 0 };

	if (iso_take_date(&rest, "-", false, &date) != ISO_DAY || is_digit(peek(rest, 0)))
		return stamp_take_other_date(s);
	s->in = rest;
	s->civil = date;
	s->has_year = true;
	return true;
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
static bool take_unpadded_clock(struct stamp_scan *s)
{
	struct slice rest = s->in;
	int part[4];

	for (size_t i = 0; i < 4; i++)
		if ((i && !skip_char(&rest, ':')) ||
		    !slice_take_int(&rest, 1, i < 3 ? 2 : 3, &part[i]))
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
static void take_spaced_micros(struct stamp_scan *s)
{
	struct slice rest = slice_from(s->in, 1);

	if (peek(s->in, 7) != ' ' || peek(s->in, 8) != '[' || *s->in.ptr != ' ' ||
	    count_digits(rest) != 6 || s->fraction.len)
		return;
	s->fraction = slice_head(rest, 6);
	s->in = slice_from(rest, 6);
}

/* A short cut for the usual clock, 11:44:23, with no digit after it. */
static bool take_usual_clock(struct slice *in, struct civil *c)
{
	enum { LENGTH = sizeof("11:44:23") - 1 };
	const char *at = in->ptr;

	if (in->len < LENGTH || at[2] != ':' || at[5] != ':' || is_digit(peek(*in, LENGTH)))
		return false;

	int pairs[] = { pair_at(at), pair_at(at + 3), pair_at(at + 6) };

	if ((pairs[0] | pairs[1] | pairs[2]) < 0)
		return false;
	c->hour = pairs[0];
	c->minute = pairs[1];
	c->second = pairs[2];
	*in = slice_from(*in, LENGTH);
	return true;
}

static bool take_clock(struct stamp_scan *s)
{
	struct civil *c = &s->civil;

	if (s->compact && s->has_year && count_digits(s->in) == 6) {
		c->hour = take_digits(&s->in, 2);
		c->minute = take_digits(&s->in, 2);
		c->second = take_digits(&s->in, 2);
		take_fraction(&s->in, &s->fraction);
		return civil_is_valid(c); /* if not, the date and the clock are just two numbers */
	}
	if (s->compact && s->has_year && take_unpadded_clock(s))
		return true;
	if (take_usual_clock(&s->in, c)) {
		take_fraction(&s->in, &s->fraction);
		return true;
	}
	if (!slice_take_int(&s->in, 1, 2, &c->hour))
		return false;

	char separator = take_one_of(&s->in, s->has_year ? ":.-" : ":");

	if (!separator || !slice_take_int(&s->in, 2, 2, &c->minute))
		return false;
	if (peek(s->in, 0) != separator || !is_digit(peek(s->in, 1)))
		return separator == ':' && s->has_year && !s->compact;
	skip_char(&s->in, separator);
	if (!slice_take_int(&s->in, 2, 2, &c->second))
		return false;
	take_fraction(&s->in, &s->fraction);
	return true;
}

static void take_meridiem(struct stamp_scan *s)
{
	struct slice rest = s->in;

	/* Java writes a narrow no-break space here. */
	if (!skip_char(&rest, ' '))
		slice_skip(&rest, S("\xe2\x80\xaf"));

	char half = to_lower(peek(rest, 0));

	rest = slice_from(rest, 1);
	if ((half != 'a' && half != 'p') || s->civil.hour < 1 || s->civil.hour > 12 ||
	    !(slice_skip(&rest, S(".m.")) || take_one_of(&rest, "mM")))
		return;

	/* A name may go on, as pm-node does; PM-0600 is an offset. */
	bool offset = peek(rest, 0) == '-' && count_digits(slice_from(rest, 1)) >= 2 && s->has_year;

	if (is_word(peek(rest, 0)) || peek(rest, 0) == '.' || (peek(rest, 0) == '-' && !offset))
		return;
	s->civil.hour = s->civil.hour % 12 + (half == 'p' ? 12 : 0);
	s->in = rest;
}

/* What may follow the time of day: AM or PM, a zone, and a year if there was none. */
static void take_ending(struct stamp_scan *s)
{
	/* In syslog a host follows, which may be called pm. */
	if (s->has_year || s->has_weekday || peek(s->in, 2) == 'M')
		take_meridiem(s);
	if (s->has_year) {
		stamp_take_zone(s);
		return;
	}
	take_spaced_micros(s);

	bool zoned = stamp_take_zone(s);

	if (s->month_named)
		stamp_take_late_year(s, zoned);
}

/*
 * A quick test that most text fails. A time that starts with a word, such as a month, has its clock
 * within the next few bytes.
 */
static bool may_be_time(struct slice text)
{
	enum { REACH = 3 * LANES };

	if (!text.len || is_digit(*text.ptr))
		return text.len;
	for (size_t at = 0; at < REACH; at += LANES) {
		if (at + LANES + 2 > text.len)
			return true;

		byte_lanes mark = lanes_at(text.ptr + at + 1);

		if (lanes_bits(lanes_between(lanes_at(text.ptr + at), '0', '9') &
			       ((mark == ':') | (mark == '.') | (mark == '-') | (mark == ' ')) &
			       lanes_between(lanes_at(text.ptr + at + 2), '0', '9')))
			return true;
	}
	return false;
}

bool stamp_take_ordered(struct slice *in, struct date_doubt *doubt, struct stamp *stamp,
			struct slice *fraction)
{
	struct stamp_scan s = { .in = *in, .doubt = doubt };

	doubt->possible = 0;
	if (!may_be_time(*in) || !take_date(&s) || !take_separator(&s.in) || !take_clock(&s))
		return false;
	if (!s.has_year)
		s.civil.year = 0;
	if (s.in.len)
		take_ending(&s);
	*stamp = stamp_from_civil(s.civil, nanos_of(s.fraction) + s.millis * (NANOS / 1000));
	if (s.has_year && !s.civil.year)
		*stamp = (struct stamp){ .kind = STAMP_IMPOSSIBLE };
	if (s.has_offset && stamp->kind == STAMP_LOCAL)
		*stamp = (struct stamp){ stamp->seconds - s.offset, stamp->nanos, STAMP_UTC };
	if (s.has_offset && stamp->kind == STAMP_YEARLESS)
		stamp->zone = (uint8_t)(STAMP_ZONE_UTC + s.offset / ZONE_STEP);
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

	if (!slice_take_u64(&rest, &whole))
		return false;

	uint64_t units = epoch_units_per_second(whole);

	if (!units || whole < earliest * units || whole >= latest * units)
		return false;

	/* The digits below the second. */
	struct slice small = { rest.ptr, 0 };

	for (uint64_t left = units; left > 1; left /= 1000)
		small = slice_between(small.ptr - 3, rest.ptr);
	if (peek(rest, 0) == '.' || count_digits(slice_from(rest, 1)) + 1 == rest.len)
		take_fraction(&rest, &digits);
	*stamp =
		(struct stamp){ (int64_t)(whole / units),
				nanos_of(small) + (uint32_t)(nanos_of(digits) / units), STAMP_UTC };
	*fraction = small.len ? small : digits;
	*in = rest;
	return true;
}
