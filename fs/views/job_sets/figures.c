#include "fs/views/job_sets/figures.h"

#include <stdio.h>

#include "base/calendar.h"

enum { MILLIS = 1000 };

struct label hours_label(int64_t millis)
{
	double amount = (double)millis / (HOUR * MILLIS);
	struct label label = { "NA" };

	if (millis != JOB_UNKNOWN && amount >= 100)
		return human_count((uint64_t)(amount + 0.5));
	if (millis != JOB_UNKNOWN)
		snprintf(label.text, sizeof(label.text), "%.*f",
			 !millis      ? 0
			 : amount < 1 ? 3
				      : 1,
			 amount);
	return label;
}

struct label wait_label(int64_t millis)
{
	return human_duration((uint64_t)(millis + MILLIS / 2) / MILLIS);
}

uint64_t usage_idle(const struct usage *usage, enum usage_sum used)
{
	uint64_t measured = usage->sums[used + 1];

	return measured - MIN(usage->sums[used], measured);
}

static int by_time_allocated(const void *left, const void *right)
{
	const struct usage *a = left;
	const struct usage *b = right;
	int order = COMPARE(b->sums[SUM_CPU], a->sums[SUM_CPU]);

	order = order ? order : COMPARE(b->sums[SUM_JOBS], a->sums[SUM_JOBS]);
	return order ? order : slice_compare(a->value, b->value);
}

static int by_time_idle(const void *a, const void *b, void *used)
{
	int order = COMPARE(usage_idle(b, *(enum usage_sum *)used),
			    usage_idle(a, *(enum usage_sum *)used));

	return order ? order : by_time_allocated(a, b);
}

void usages_sort_by_allocated(struct usages *groups)
{
	vec_sort(&groups->list, by_time_allocated);
}

void usages_sort_by_idle(struct usages *groups, enum usage_sum used)
{
	if (groups->list.len)
		qsort_r(groups->list.at, groups->list.len, sizeof(struct usage), by_time_idle,
			&used);
}

void usage_describe_gaps(struct buf *text, const struct usage *all)
{
	static const char *const what[] = { "CPU hours", "GPU hours", "CPU use" };

	for (size_t i = 0; i < COUNT_OF(what); i++) {
		uint64_t count = all->sums[SUM_WITHOUT_CPU + i];

		if (count)
			buf_printf(text, "%s the %s of %s job%s",
				   text->len ? "," : "Not known, and left out:", what[i],
				   human_count(count).text, plural(count));
	}
	buf_adds(text, text->len ? "." : "");
}
