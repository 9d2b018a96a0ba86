#include <time.h>

#include "base/escape.h"
#include "base/zone.h"
#include "fs/views/breakdown.h"
#include "fs/views/keys/range.h"
#include "fs/views/selection.h"
#include "query/period.h"

static int time_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		      struct error *err)
{
	AUTO_BUF text = { 0 };
	struct period from = PERIOD_ALWAYS;
	struct period to = PERIOD_ALWAYS;
	struct slice low;
	struct slice high;

	unescape_name(&text, value);
	range_split(buf_slice(&text), &low, &high);
	if (low.len)
		TRY(period_parse(low, &from, err));
	if (high.len)
		TRY(period_parse(high, &to, err));
	if (periods_reversed(&from, &to))
		return error_set(err, EINVAL, "the range \"%.*s\" ends before it starts",
				 FMT(value));
	*out = query_periods(&from, &to);
	return 0;
}

static int time_list(const struct node *dir, struct page *page, struct error *err)
{
	return breakdown_list(&day_breakdown, dir, page, err);
}

/* When `2h` before now was, but no earlier than 1970. */
static bool read_ago(struct slice text, int64_t now, int64_t *then)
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

static bool time_link(struct slice name, struct buf *target)
{
	bool yesterday = slice_eq(name, S("yesterday"));
	int64_t now = time(NULL);
	int64_t then;

	if (yesterday || slice_eq(name, S("today"))) {
		struct civil day =
			civil_from_seconds(now + zone_offset(now) - (yesterday ? DAY : 0));

		buf_printf(target, "%04d-%02d-%02d", day.year, day.month, day.day);
		return true;
	}
	if (!slice_skip(&name, S("last-")) || !read_ago(name, now, &then))
		return false;
	time_print(target, then * MICROS);
	buf_adds(target, "..");
	return true;
}

const struct key time_key = {
	.name = "time",
	.example = "2026-12-25T11",
	.summary = "from 2026 to 2026-12-25T114423; A..B, A.., ..B; today, yesterday, last-2h",
	.listed = true,
	.open_ranges = true,
	.parse = time_parse,
	.list = time_list,
	.link = time_link,
};
