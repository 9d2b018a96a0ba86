/* What may follow the time of day: a zone, and a year. */
#include "base/alloc.h"
#include "base/zone.h"
#include "parse/time/stamp_scan.h"

/* In a log, a signed number may be something else, so only the offsets of real zones pass. */
static inline bool take_offset(struct slice *in, size_t hour_digits, int *offset)
{
	struct slice rest = *in;
	int found;

	if ((peek(rest, 0) != '+' && peek(rest, 0) != '-') ||
	    !zone_take_offset(&rest, hour_digits, &found) || abs(found) >= 15 * HOUR ||
	    found % ZONE_STEP || is_word(peek(rest, 0)))
		return false;
	*offset = found;
	*in = rest;
	return true;
}

static bool take_zone_name(struct stamp_scan *s)
{
	enum { AMBIGUOUS = 9999 }; /* it names several zones, or is also a word */
	static const struct {
		char name[5];
		short offset; /* as in +0930 */
	} zones[] = {
		{ "UTC", 0 },         { "GMT", 0 },         { "UT", 0 },
		{ "WET", 0 },         { "WEST", 100 },      { "CET", 100 },
		{ "WAT", 100 },       { "CEST", 200 },      { "MEST", 200 },
		{ "EET", 200 },       { "SAST", 200 },      { "CAT", 200 },
		{ "EEST", 300 },      { "MSK", 300 },       { "EAT", 300 },
		{ "IDT", 300 },       { "PKT", 500 },       { "WIB", 700 },
		{ "WITA", 800 },      { "HKT", 800 },       { "SGT", 800 },
		{ "AWST", 800 },      { "JST", 900 },       { "KST", 900 },
		{ "ACST", 930 },      { "AEST", 1000 },     { "ACDT", 1030 },
		{ "AEDT", 1100 },     { "NZST", 1200 },     { "NZDT", 1300 },
		{ "NDT", -230 },      { "ADT", -300 },      { "NST", -330 },
		{ "EDT", -400 },      { "EST", -500 },      { "MDT", -600 },
		{ "MST", -700 },      { "PDT", -700 },      { "PST", -800 },
		{ "AKDT", -800 },     { "AKST", -900 },     { "HDT", -900 },
		{ "HST", -1000 },     { "CST", AMBIGUOUS }, { "CDT", AMBIGUOUS },
		{ "IST", AMBIGUOUS }, { "BST", AMBIGUOUS }, { "AST", AMBIGUOUS },
		{ "MET", AMBIGUOUS }, { "SST", AMBIGUOUS }, { "WIT", AMBIGUOUS },
	};
	struct slice word = leading_letters(slice_head(s->in, sizeof(zones->name)));
	struct slice rest = slice_from(s->in, word.len);

	if (word.len < 2 || word.len > 4 || word.ptr[1] > 'Z' || is_word(peek(rest, 0)))
		return false;
	for (size_t i = 0; i < COUNT_OF(zones); i++) {
		if (*word.ptr != *zones[i].name || !slice_eq(word, slice_of(zones[i].name)))
			continue;

		int offset = zones[i].offset / 100 * HOUR + zones[i].offset % 100 * MINUTE;

		if (!offset)
			take_offset(&rest, 1, &offset); /* GMT+0100, UTC+8 */
		/* Without a year, this is where syslog has its host, which may be EST-01. */
		if (!s->has_year && slice_has(S("-."), peek(rest, 0)) && is_word(peek(rest, 1)))
			return false;
		s->in = rest;
		if (!s->has_offset && zones[i].offset != AMBIGUOUS) {
			s->has_offset = true;
			s->offset = offset;
		}
		return true;
	}
	return false;
}

/*
 * After a space, -12 may well be a number of the message. It is an offset if it has a leading zero,
 * ends a field, or is followed by the next part of a header: `[4711]` or `LOG:`.
 */
static bool are_hours_an_offset(struct slice hours, struct slice rest)
{
	if (hours.ptr[1] == '0' || !rest.len || slice_has(S(",;|]\")\t"), *rest.ptr))
		return !slice_starts(rest, S(".")) || !is_digit(peek(rest, 1));
	if (slice_starts(rest, S(": ")) || slice_starts(rest, S(" [")))
		return true;

	size_t capitals = 0;

	while (peek(rest, capitals + 1) >= 'A' && peek(rest, capitals + 1) <= 'Z')
		capitals++;
	return *rest.ptr == ' ' && capitals >= 3;
}

/* 10:00:00-11:30:00 is a span of time, and its second half no offset. */
static bool is_next_clock(struct slice offset, struct slice rest)
{
	return peek(offset, 3) == ':' && peek(rest, 0) == ':' &&
	       count_digits(slice_from(rest, 1)) == 2 && *offset.ptr == '-' && peek(rest, 3) != ':';
}

bool stamp_take_zone(struct stamp_scan *s)
{
	struct slice start = s->in;

	if (!is_word(peek(s->in, 1)) && take_one_of(&s->in, "Zz")) {
		s->has_offset = true;
		return true;
	}

	bool spaced = skip_char(&s->in, ' ');
	struct slice rest = s->in;

	if (take_offset(&rest, !spaced && peek(rest, 0) == '+' ? 1 : 2, &s->offset) &&
	    (s->in.len - rest.len > 3 || s->has_weekday ||
	     (spaced ? are_hours_an_offset(s->in, rest) : s->has_year)) &&
	    !is_next_clock(s->in, rest)) {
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

void stamp_take_late_year(struct stamp_scan *s, bool zoned)
{
	struct slice rest = s->in;
	int year;

	if (!skip_char(&rest, ' '))
		return;
	if (!zoned && s->has_weekday) {
		struct slice word = leading_letters(rest);

		if (word.len >= 3 && word.len <= 5 && word.ptr[word.len - 1] == 'T')
			rest = slice_from(rest, word.len + 1);
	}
	if (!is_digit(peek(rest, 0)) || !slice_take_int(&rest, 4, 4, &year) ||
	    is_word(peek(rest, 0)) || (!s->has_weekday && (year < 1990 || year > 2039)))
		return;
	s->civil.year = year;
	s->has_year = true;
	s->in = rest;
	if (!zoned)
		stamp_take_zone(s);
}
