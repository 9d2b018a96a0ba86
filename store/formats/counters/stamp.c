#include "formats/counters/stamp.h"

#include <time.h>

#include "base/line.h"

/* Takes two digits that make at most `limit`. */
static bool take_pair(struct slice *in, int limit, int *value)
{
	if (in->len < 2 || !is_digit(in->ptr[0]) || !is_digit(in->ptr[1]))
		return false;
	*value = (in->ptr[0] - '0') * 10 + in->ptr[1] - '0';
	*in = slice_from(*in, 2);
	return *value <= limit;
}

static bool skip_any(struct slice *in, struct slice choices)
{
	return in->len && slice_has(choices, *in->ptr) && slice_skip(in, slice_head(*in, 1));
}

static int64_t take_micros(struct slice *in)
{
	int64_t micros = 0;

	if (!skip_any(in, S(".,")))
		return 0;
	for (int64_t scale = MICROS / 10; in->len && is_digit(*in->ptr); scale /= 10) {
		micros += (*in->ptr - '0') * scale;
		*in = slice_from(*in, 1);
	}
	return micros;
}

static bool take_minute(struct slice *in, struct tm *tm)
{
	int century;

	if (!take_pair(in, 99, &century) || !take_pair(in, 99, &tm->tm_year) ||
	    !skip_any(in, S("-/")) || !take_pair(in, 12, &tm->tm_mon) || !skip_any(in, S("-/")) ||
	    !take_pair(in, 31, &tm->tm_mday) || !skip_any(in, S("T ")) ||
	    !take_pair(in, 23, &tm->tm_hour) || !skip_any(in, S(":")) ||
	    !take_pair(in, 59, &tm->tm_min))
		return false;
	tm->tm_year += century * 100 - 1900;
	return tm->tm_mon-- > 0;
}

static bool read_zone(struct slice text, int64_t *offset)
{
	int sign = slice_starts(text, S("-")) ? -1 : 1;
	int hours = 0;
	int minutes = 0;

	*offset = 0;
	if (slice_eq(text, S("Z")) || slice_eq(text, S("UTC")) || slice_eq(text, S("GMT")))
		return true;
	if (!skip_any(&text, S("+-")) || !take_pair(&text, 23, &hours))
		return false;
	skip_any(&text, S(":"));
	if (text.len && !take_pair(&text, 59, &minutes))
		return false;
	*offset = (int64_t)sign * (hours * 60 + minutes) * 60;
	return !text.len;
}

static int64_t local_offset(struct zone_memo *memo, struct tm tm, int64_t minute)
{
	tm.tm_isdst = -1;
	if (!memo->known || memo->minute != minute)
		*memo = (struct zone_memo){ minute, minute - mktime(&tm), true };
	return memo->offset;
}

bool stamp_read_date(struct slice text, struct zone_memo *memo, int64_t *time)
{
	struct tm tm = { 0 };
	int second = 0;
	int64_t offset;

	if (!take_minute(&text, &tm) || (skip_any(&text, S(":")) && !take_pair(&text, 60, &second)))
		return false;

	int day = tm.tm_mday;
	int64_t minute = timegm(&tm);
	int64_t micros = take_micros(&text);

	if (tm.tm_mday != day)
		return false;
	if (!text.len)
		offset = local_offset(memo, tm, minute);
	else if (!read_zone(slice_trim(text), &offset))
		return false;
	*time = (minute + second - offset) * MICROS + micros;
	return true;
}

bool stamp_read_epoch(struct slice text, int64_t *time)
{
	const uint64_t earliest = 1000000000;
	const uint64_t latest = 4000000000;
	uint64_t whole;

	if (!slice_take_u64(&text, &whole))
		return false;

	uint64_t micros = (uint64_t)take_micros(&text);

	for (uint64_t ticks = 1; ticks <= earliest && !text.len; ticks *= 1000) {
		if (whole / ticks >= earliest && whole / ticks < latest) {
			*time = (int64_t)(whole / ticks * MICROS +
					  (whole % ticks * MICROS + micros) / ticks);
			return true;
		}
	}
	return false;
}
