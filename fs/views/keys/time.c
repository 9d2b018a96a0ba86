#include <time.h>

#include "base/escape.h"
#include "base/zone.h"
#include "fs/views/breakdown.h"
#include "fs/views/keys/key.h"
#include "fs/views/keys/range.h"
#include "query/period.h"

static int read_range(struct slice text, struct period *from, struct period *to, struct error *err)
{
	struct slice low;
	struct slice high;

	*from = *to = PERIOD_ALWAYS;
	if (slice_starts(text, S("last")))
		return error_set(err, EINVAL,
				 "\"%.*s\" is not an age such as last-7d, in s, m, h, d or w",
				 FMT(text));
	range_split(text, &low, &high);
	if (low.len)
		TRY(period_parse(low, from, err));
	if (high.len)
		TRY(period_parse(high, to, err));
	if (periods_reversed(from, to))
		return error_set(err, EINVAL, "the range \"%.*s\" ends before it starts",
				 FMT(text));
	return 0;
}

static int time_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		      struct error *err)
{
	AUTO_BUF text = { 0 };
	struct period from;
	struct period to;

	unescape_name(&text, value);
	TRY(read_range(buf_slice(&text), &from, &to, err));
	*out = query_periods(&from, &to);
	return 0;
}

static int time_choose(struct slice value, struct filter *step, struct error *err)
{
	struct interval moments[4];
	struct period from;
	struct period to;

	TRY(read_range(value, &from, &to, err));
	for (size_t i = 0, count = periods_moments(&from, &to, moments); i < count; i++)
		vec_push(&step->times, moments[i]);
	return 0;
}

static int time_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	return breakdown_list(&day_breakdown, dir, rendering, err);
}

static bool time_link(struct slice name, struct buf *target)
{
	int64_t now = time(NULL);
	int64_t then;

	if (period_day(name, now, target))
		return true;
	if (!slice_skip(&name, S("last-")) || !period_ago(name, now, &then))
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
	.access = ACCESS_LINES,
	.parse = time_parse,
	.list = time_list,
	.link = time_link,
	.chooses = CHOOSES_JOBS | CHOOSES_NODES | CHOOSES_VALUES,
	.subject = SUBJECT_TIME,
	.choose = time_choose,
};
