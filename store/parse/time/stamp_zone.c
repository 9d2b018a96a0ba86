/* What may follow the time of day: a zone, and a year. */
#include "base/zone.h"
#include "parse/time/stamp_scan.h"

/* In a log, a signed number may be something else, so only the offsets of real zones pass. */
static inline bool take_offset(struct slice *in, int *offset)
{
	struct slice rest = *in;
	int found;

	if ((peek(rest, 0) != '+' && peek(rest, 0) != '-') || !zone_take_offset(&rest, 2, &found) ||
	    abs(found) >= 15 * HOUR || found % (15 * MINUTE) || is_word(peek(rest, 0)))
		return false;
	*offset = found;
	*in = rest;
	return true;
}

static bool take_zone_name(struct stamp_scan *s)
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

bool stamp_take_zone(struct stamp_scan *s)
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

void stamp_take_late_year(struct stamp_scan *s)
{
	struct slice start = s->in;
	bool zoned = stamp_take_zone(s);
	struct slice rest = s->in;
	int year;

	s->in = start;
	if (!skip_char(&rest, ' '))
		return;

	struct slice word = leading_letters(rest);

	if (!zoned && s->has_weekday && word.len >= 3 && word.len <= 5 &&
	    word.ptr[word.len - 1] == 'T')
		rest = slice_from(rest, word.len + 1);
	if (!slice_take_int(&rest, 4, 4, &year) || is_word(peek(rest, 0)) ||
	    (!s->has_weekday && (year < 1990 || year > 2039)))
		return;
	s->civil.year = year;
	s->has_year = true;
	s->in = rest;
	if (!zoned)
		stamp_take_zone(s);
}
