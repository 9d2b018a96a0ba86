#include "fs/views/time_axis.h"

#include <stdio.h>

#include "base/line.h"
#include "base/zone.h"

#define MINUTES(n) ((int64_t)(n)*MINUTE)
#define HOURS(n) ((int64_t)(n)*HOUR)
#define DAYS(n) ((int64_t)(n)*DAY)
#define MONTHS(n) (int64_t)(n) * 2629746, (n)

enum { FIRST_MONDAY = 4 * DAY, DATE_TEXT = 10, CLOCK_TEXT = 8, OFFSET_TEXT = 6 };

static const struct time_step steps[] = {
	{ 1, 0, "second" },
	{ 2, 0, "2 seconds" },
	{ 5, 0, "5 seconds" },
	{ 10, 0, "10 seconds" },
	{ 15, 0, "15 seconds" },
	{ 30, 0, "30 seconds" },
	{ MINUTES(1), 0, "minute" },
	{ MINUTES(2), 0, "2 minutes" },
	{ MINUTES(5), 0, "5 minutes" },
	{ MINUTES(10), 0, "10 minutes" },
	{ MINUTES(15), 0, "15 minutes" },
	{ MINUTES(30), 0, "30 minutes" },
	{ HOURS(1), 0, "hour" },
	{ HOURS(2), 0, "2 hours" },
	{ HOURS(3), 0, "3 hours" },
	{ HOURS(6), 0, "6 hours" },
	{ HOURS(12), 0, "12 hours" },
	{ DAYS(1), 0, "day" },
	{ DAYS(2), 0, "2 days" },
	{ DAYS(7), 0, "week" },
	{ DAYS(14), 0, "2 weeks" },
	{ MONTHS(1), "month" },
	{ MONTHS(2), "2 months" },
	{ MONTHS(3), "quarter" },
	{ MONTHS(6), "6 months" },
	{ MONTHS(12), "year" },
	{ MONTHS(24), "2 years" },
	{ MONTHS(60), "5 years" },
	{ MONTHS(120), "10 years" },
	{ MONTHS(240), "20 years" },
	{ MONTHS(600), "50 years" },
};

void time_axis_release(struct time_axis *axis)
{
	vec_release(axis);
}

/* The round moment `ahead` steps after the last one that clocks showed at or before `moment`. */
static int64_t round_moment(const struct time_step *step, int64_t moment, int ahead)
{
	int64_t offset = zone_offset(moment);
	int64_t local =
		(floor_div(moment + offset - FIRST_MONDAY, step->seconds) + ahead) * step->seconds +
		FIRST_MONDAY;
	int64_t again;

	if (step->seconds <= HOUR) /* an hour that clocks repeat is shown twice */
		return local - offset;
	if (step->months) {
		struct civil now = zone_civil(moment);
		int month = ((now.year * 12 + now.month - 1) / step->months + ahead) * step->months;

		local = civil_to_seconds(&(struct civil){ month / 12, month % 12 + 1, 1 });
	}
	zone_moments(local, &moment, &again);
	return moment;
}

/* From the last round moment at or before `first` to the first one after `last`. */
static void enclose(struct time_axis *axis, int64_t first, int64_t last)
{
	axis->len = 0;
	vec_push(axis, MIN(round_moment(axis->step, first, 0), first));
	for (int ahead = 1; *vec_last(axis) <= last; ahead++) {
		int64_t next = round_moment(axis->step, first, ahead);

		if (next > *vec_last(axis))
			vec_push(axis, next);
	}
}

/* Takes the shortest step, from the axis's own on, that needs at most `most` stretches. */
static void fit(struct time_axis *axis, int64_t first, int64_t last, size_t most)
{
	for (;; axis->step++) {
		bool longest = axis->step == &steps[COUNT_OF(steps) - 1];

		if (!longest && (last - first) / axis->step->seconds > (int64_t)most)
			continue;
		enclose(axis, first, last);
		if (longest || axis->len - 1 <= most)
			return;
	}
}

struct time_axis time_axis_buckets(int64_t first, int64_t last, size_t most)
{
	struct time_axis axis = { .step = steps };

	fit(&axis, first, last, most);
	return axis;
}

struct time_axis time_axis_ticks(const struct time_axis *buckets, size_t most)
{
	AUTO_TIME_AXIS around = { .step = buckets->step };

	fit(&around, buckets->at[0], *vec_last(buckets), most);

	struct time_axis ticks = { .step = around.step };

	vec_each(moment, &around)
		if (*moment >= buckets->at[0] && *moment <= *vec_last(buckets))
			vec_push(&ticks, *moment);
	return ticks;
}

struct label time_axis_label(const struct time_axis *axis, int64_t moment)
{
	static const char months[][4] = { "Jan", "Feb", "Mar", "Apr", "May", "Jun",
					  "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" };
	const struct time_step *step = axis->step;
	struct civil c = zone_civil(moment);
	struct label label;

	if (step->months >= 12)
		snprintf(label.text, sizeof(label.text), "%d", c.year);
	else if (step->months)
		snprintf(label.text, sizeof(label.text), "%s %d", months[c.month - 1], c.year);
	else if (step->seconds < MINUTE)
		snprintf(label.text, sizeof(label.text), "%02d:%02d:%02d", c.hour, c.minute,
			 c.second);
	else if (step->seconds < DAY && (c.hour || c.minute))
		snprintf(label.text, sizeof(label.text), "%02d:%02d", c.hour, c.minute);
	else
		snprintf(label.text, sizeof(label.text), "%s %d", months[c.month - 1], c.day);
	return label;
}

struct label moment_label(int64_t moment)
{
	AUTO_BUF time = { 0 };
	struct label label;

	time_print(&time, moment * MICROS);
	snprintf(label.text, sizeof(label.text), "%.*s %.*s %.*s", DATE_TEXT, time.at, CLOCK_TEXT,
		 time.at + DATE_TEXT + 1, OFFSET_TEXT, time.at + TIME_TEXT - OFFSET_TEXT);
	return label;
}

char *period_label(int64_t first, int64_t last)
{
	struct label from = moment_label(first);
	struct label to = moment_label(last);

	if (first == last)
		return xstrdup(from.text);
	if (zone_offset(first) == zone_offset(last))
		from.text[DATE_TEXT + 1 + CLOCK_TEXT] = '\0';
	return xprintf("%s to %s (%s)", from.text,
		       to.text + (memcmp(from.text, to.text, DATE_TEXT) ? 0 : DATE_TEXT + 1),
		       human_duration((uint64_t)(last - first)).text);
}
