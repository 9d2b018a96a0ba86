#include "query/filter.h"

#include "base/hostlist.h"

static void filter_free(void *object)
{
	struct filter *step = object;

	shared_drop(step->earlier);
	intern_release(&step->texts);
	vec_release(&step->times);
	free(step);
}

struct filter *filter_new(const struct filter *earlier, enum subject subject, bool negated)
{
	struct filter *step = NEW(struct filter);

	shared_init(&step->shared, filter_free);
	step->earlier = shared_hold(earlier);
	step->subject = subject;
	step->negated = negated;
	return step;
}

bool filter_names(const struct filter *step, struct slice text)
{
	if (intern_find(&step->texts, text) != INTERN_NONE)
		return true;
	return step->subject == SUBJECT_HOST &&
	       intern_find(&step->texts, host_short_name(text)) != INTERN_NONE;
}

bool filter_admits(const struct filter *filter, enum subject subject, struct slice text)
{
	filter_each(step, filter)
		if (step->subject == subject && filter_names(step, text) == step->negated)
			return false;
	return true;
}

static int interval_order(const void *a, const void *b)
{
	return COMPARE(((const struct interval *)a)->first, ((const struct interval *)b)->first);
}

/* The moments that are in none of the intervals, which may overlap and come in any order. */
static struct intervals complement(const struct intervals *times)
{
	AUTO_FREE struct intervals sorted = { 0 };
	struct intervals rest = { 0 };
	int64_t next = INT64_MIN;

	vec_each(time, times)
		vec_push(&sorted, *time);
	vec_sort(&sorted, interval_order);
	vec_each(time, &sorted) {
		if (time->first > next)
			vec_push(&rest, (struct interval){ next, time->first - 1 });
		if (time->last == INT64_MAX)
			return rest;
		next = MAX(next, time->last + 1);
	}
	vec_push(&rest, (struct interval){ next, INT64_MAX });
	return rest;
}

struct intervals filter_times(const struct filter *filter)
{
	AUTO_FREE struct intervals refused = { 0 };

	filter_each(step, filter) {
		if (step->subject != SUBJECT_TIME)
			continue;

		AUTO_FREE struct intervals others = complement(&step->times);

		vec_each(time, step->negated ? &step->times : &others)
			vec_push(&refused, *time);
	}
	return complement(&refused);
}

bool intervals_meet(const struct intervals *times, struct interval interval)
{
	vec_each(time, times)
		if (time->first <= interval.last && interval.first <= time->last)
			return true;
	return false;
}

void intervals_widen(const struct intervals *times, struct interval added, struct interval *span)
{
	vec_each(time, times) {
		if (added.first == TIME_NONE || time->first > added.last ||
		    time->last < added.first)
			continue;
		time_span_add(&span->first, &span->last, MAX(added.first, time->first));
		time_span_add(&span->first, &span->last, MIN(added.last, time->last));
	}
}

int64_t intervals_cover(const struct intervals *times, int64_t start, int64_t end)
{
	int64_t covered = 0;

	vec_each(time, times)
		if (start < end && time->first < end && start <= time->last)
			covered += MIN(end - 1, time->last) - MAX(start, time->first) + 1;
	return covered;
}
