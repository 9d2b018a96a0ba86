#include "parse/time/iso.h"

#include "base/line.h"
#include "base/zone.h"

/* Takes what follows the date. */
static void take_clock(struct slice *in, struct iso_time *time)
{
	if (!iso_take_pair(in, "T ", false, &time->civil.hour))
		return;
	time->last = ISO_HOUR;
	if (!iso_take_pair(in, ":", true, &time->civil.minute))
		return;
	time->last = iso_take_pair(in, ":", true, &time->civil.second) ? ISO_SECOND : ISO_MINUTE;
}

static void take_fraction(struct slice *in, struct iso_time *time)
{
	if (!is_digit(peek(*in, 1)) || !skip_char(in, '.'))
		return;
	while (is_digit(peek(*in, 0))) {
		time->length_us /= 10;
		time->micros += take_digits(in, 1) * time->length_us;
	}
	time->length_us = MAX(time->length_us, 1);
}

bool iso_parse(struct slice text, struct iso_time *time)
{
	static const int64_t seconds_in[] = {
		[ISO_DAY] = DAY, [ISO_HOUR] = HOUR, [ISO_MINUTE] = MINUTE, [ISO_SECOND] = 1
	};

	*time = (struct iso_time){ .civil = { .month = 1, .day = 1 } };
	time->last = iso_take_date(&text, "-", false, &time->civil);
	if (time->last == ISO_DAY)
		take_clock(&text, time);
	time->length_us = seconds_in[time->last] * MICROS;
	if (time->last == ISO_SECOND)
		take_fraction(&text, time);
	if (time->last >= ISO_HOUR)
		time->has_offset =
			skip_char(&text, 'Z') || zone_take_offset(&text, 2, &time->offset);
	return time->last && !text.len;
}
