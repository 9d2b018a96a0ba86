#include "query/period.h"

#include "base/zone.h"

/* Takes `separator` and exactly `digits` digits, or nothing. */
static bool take_field(struct slice *in, const char *separator, size_t digits, int *field)
{
	struct slice rest = *in;
	uint64_t value;

	if (!slice_skip(&rest, slice_of(separator)) || rest.len < digits ||
	    !slice_to_u64(slice_head(rest, digits), &value))
		return false;
	*field = (int)value;
	*in = slice_from(rest, digits);
	return true;
}

static bool take_sixtieths(struct slice *in, int *field)
{
	return take_field(in, ":", 2, field) || take_field(in, "", 2, field);
}

/* Takes what follows the hour. Returns the length of the period, which starts `micros` later. */
static int64_t take_clock(struct slice *in, struct civil *c, int64_t *micros)
{
	int64_t length = MICROS;
	int digit;

	if (!take_sixtieths(in, &c->minute))
		return HOUR * length;
	if (!take_sixtieths(in, &c->second))
		return MINUTE * length;
	for (const char *point = "."; take_field(in, point, 1, &digit); point = "") {
		length /= 10;
		*micros += digit * length;
	}
	return MAX(length, 1);
}

/* Z, +01, +0100 or +01:00, as seconds east. */
static bool take_offset(struct slice *in, int *offset)
{
	struct slice rest = *in;
	int sign = slice_starts(rest, S("-")) ? -1 : 1;
	int hours;
	int minutes = 0;

	if (slice_skip(in, S("Z")))
		return true;
	if (!take_field(&rest, sign < 0 ? "-" : "+", 2, &hours))
		return false;
	take_sixtieths(&rest, &minutes);
	if (hours > 23 || minutes > 59)
		return false;
	*offset = sign * (hours * HOUR + minutes * MINUTE);
	*in = rest;
	return true;
}

static int64_t months_length(struct civil start, int months)
{
	struct civil end = start;

	end.year += (start.month - 1 + months) / 12;
	end.month = (start.month - 1 + months) % 12 + 1;
	return (civil_to_seconds(&end) - civil_to_seconds(&start)) * MICROS;
}

int period_parse(struct slice text, struct period *out, struct error *err)
{
	struct civil c = { .month = 1, .day = 1 };
	struct slice rest = text;
	int64_t length = (int64_t)DAY * MICROS;
	int64_t micros = 0;
	int offset = 0;
	bool year = take_field(&rest, "", 4, &c.year);
	bool month = year && take_field(&rest, "-", 2, &c.month);
	bool day = month && take_field(&rest, "-", 2, &c.day);
	bool hour =
		day && (take_field(&rest, "T", 2, &c.hour) || take_field(&rest, " ", 2, &c.hour));

	if (hour)
		length = take_clock(&rest, &c, &micros);
	out->local = !hour || !take_offset(&rest, &offset);
	if (!year || rest.len)
		return error_set(
			err, EINVAL,
			"\"%.*s\" is not a time such as 2026, 2026-12, 2026-12-25, "
			"2026-12-25T11, 2026-12-25T1144 or 2026-12-25T11:44:23.949000+00:00",
			FMT(text));
	if (!civil_is_valid(&c) || c.hour > 23 || c.second > 59)
		return error_set(err, EINVAL, "there is no such date or time as %.*s", FMT(text));
	if (!day)
		length = months_length(c, month ? 1 : 12);
	out->interval.first = (civil_to_seconds(&c) - offset) * MICROS + micros;
	out->interval.last = out->interval.first + length - 1;
	return 0;
}

/* The time before the clocks change, and the time after, each with what they are ahead of UTC. */
struct sides {
	struct interval interval[2];
	int64_t ahead[2];
};

/* As they are within a day of a time, which is all that matters to a bound there. */
static struct sides sides_near(int64_t time, bool local)
{
	if (!local)
		return (struct sides){ { { INT64_MIN, INT64_MAX }, { INT64_MAX, INT64_MIN } } };

	int64_t start = floor_div(time, MICROS) - DAY;
	int64_t before = zone_offset(start);
	int64_t change =
		start + (int64_t)partition_point(i, (size_t)2 * DAY,
						 zone_offset(start + (int64_t)i) == before);

	return (struct sides){
		{ { INT64_MIN, change * MICROS - 1 }, { change * MICROS, INT64_MAX } },
		{ before * MICROS, (int64_t)zone_offset(change) * MICROS },
	};
}

/* The moments from `from` on and up to `to`, in order. Returns in how many intervals. */
static size_t moments_between(const struct period *from, const struct period *to,
			      struct interval out[static 4])
{
	struct sides low = sides_near(from->interval.first, from->local);
	struct sides high = sides_near(to->interval.last, to->local);
	size_t count = 0;

	for (int i = 0; i < 4; i++) {
		struct interval a = low.interval[i / 2];
		struct interval b = high.interval[i % 2];

		a.first = MAX(a.first, from->interval.first - low.ahead[i / 2]);
		b.last = MIN(b.last, to->interval.last - high.ahead[i % 2]);

		struct interval both = { MAX(a.first, b.first), MIN(a.last, b.last) };

		if (both.first > both.last)
			continue;
		if (count && out[count - 1].last == both.first - 1)
			out[count - 1].last = both.last;
		else
			out[count++] = both;
	}
	return count;
}

bool periods_reversed(const struct period *from, const struct period *to)
{
	struct interval moments[4];

	return from->local == to->local ? from->interval.first > to->interval.last
					: !moments_between(from, to, moments);
}

struct query *query_periods(const struct period *from, const struct period *to)
{
	struct interval moments[4] = { { INT64_MAX, INT64_MIN } };
	size_t count = moments_between(from, to, moments);
	struct query *query = query_time(moments[0]);

	for (size_t i = 1; i < count; i++)
		query = query_or(query, query_time(moments[i]));
	return query;
}

int64_t period_start(const struct period *period)
{
	struct interval moments[4] = { period->interval };

	moments_between(period, &PERIOD_ALWAYS, moments);
	return moments[0].first;
}

bool period_ago(struct slice text, int64_t now, int64_t *then)
{
	static const char letters[] = { 's', 'm', 'h', 'd', 'w' };
	static const int units[] = { 1, MINUTE, HOUR, DAY, 7 * DAY };
	uint64_t count;

	if (!slice_take_u64(&text, &count) || text.len != 1)
		return false;

	const char *letter = memchr(letters, *text.ptr, sizeof(letters));

	if (letter)
		*then = MAX(0, now - (int64_t)MIN(count, (uint64_t)now) * units[letter - letters]);
	return letter;
}

bool period_day(struct slice name, int64_t now, struct buf *out)
{
	bool yesterday = slice_eq(name, S("yesterday"));

	if (!yesterday && !slice_eq(name, S("today")))
		return false;

	struct civil day = civil_from_seconds(now + zone_offset(now) - (yesterday ? DAY : 0));

	buf_printf(out, "%04d-%02d-%02d", day.year, day.month, day.day);
	return true;
}
