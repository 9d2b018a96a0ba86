#include "query/period.h"

#include "base/zone.h"
#include "parse/time/iso.h"

static int64_t months_length(struct civil start, int months)
{
	struct civil end = start;

	end.year += (start.month - 1 + months) / 12;
	end.month = (start.month - 1 + months) % 12 + 1;
	return (civil_to_seconds(&end) - civil_to_seconds(&start)) * MICROS;
}

int period_parse(struct slice text, struct period *out, struct error *err)
{
	struct iso_time t;

	if (!iso_parse(text, &t))
		return error_set(
			err, EINVAL,
			"\"%.*s\" is not a time such as 2026, 2026-12, 2026-12-25, "
			"2026-12-25T11, 2026-12-25T1144 or 2026-12-25T11:44:23.949000+00:00",
			FMT(text));
	if (!civil_is_valid(&t.civil) || t.civil.hour > 23 || t.civil.second > 59)
		return error_set(err, EINVAL, "there is no such date or time as %.*s", FMT(text));

	int64_t length =
		t.length_us ? t.length_us : months_length(t.civil, t.last == ISO_YEAR ? 12 : 1);

	out->local = !t.has_offset;
	out->interval.first = (civil_to_seconds(&t.civil) - t.offset) * MICROS + t.micros;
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

size_t periods_moments(const struct period *from, const struct period *to,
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
					: !periods_moments(from, to, moments);
}

struct query *query_periods(const struct period *from, const struct period *to)
{
	struct interval moments[4] = { { INT64_MAX, INT64_MIN } };
	size_t count = periods_moments(from, to, moments);
	struct query *query = query_time(moments[0]);

	for (size_t i = 1; i < count; i++)
		query = query_or(query, query_time(moments[i]));
	return query;
}

int64_t period_start(const struct period *period)
{
	struct interval moments[4] = { period->interval };

	periods_moments(period, &PERIOD_ALWAYS, moments);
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
