/*
 * The evidence for a log's year, from the strongest on, is --year, a date in the file's name,
 * nearby times with a year in a program's output, and the file's mtime or the time at which a pipe
 * brings it. A very sparse log, or one that was copied a year later, can come out a year off.
 */
#include "ingest/year/year_plan.h"

enum {
	FEBRUARY_29 = 59,      /* days into the year */
	CLOCK_AHEAD = 7 * DAY, /* a first line so far after the mtime is taken for a stray */
};

void year_plan_release(struct year_plan *plan)
{
	vec_release(&plan->periods);
}

static int64_t first_of(const struct chain_link *link)
{
	return link->year_start + link->day->first;
}

static int64_t last_of(const struct chain_link *link)
{
	return link->year_start + link->day->last;
}

static void move_chain(day_chain *chain, int64_t by)
{
	vec_each(link, chain)
		link->year_start += by;
}

/* A name has the day on which the file was begun, or one on which it was rotated, after its end. */
static void move_to_name(day_chain *chain, int64_t named)
{
	int64_t first = first_of(chain->at);
	int64_t last = last_of(vec_last(chain));
	int64_t as_start = latest_until(first, named + LATE + DAY);
	int64_t as_end = latest_until(last, named + 2 * DAY);
	bool is_start =
		as_start + (last - first) > named && llabs(as_start - named) < named - as_end;

	move_chain(chain, is_start ? as_start - first : as_end - last);
}

/* A copy's mtime may be years late, which shows if the log has a full February 29. */
static void move_to_leap_year(day_chain *chain, int64_t mtime)
{
	uint64_t lines = 0;

	if (llabs(mtime - last_of(vec_last(chain))) < 2 * DAY)
		return;
	vec_each(link, chain)
		lines += link->day->lines;
	for (size_t i = chain->len; i--;) {
		const struct chain_link *link = &chain->at[i];

		if (link->day->first / DAY != FEBRUARY_29 ||
		    link->day->lines * chain->len * 4 < lines)
			continue;
		while (!civil_is_valid(&(struct civil){ (int)(link->year_start / YEAR), 2, 29 }))
			move_chain(chain, -YEAR);
		return;
	}
}

/* The mtime says nothing of a log that --year or its name has put long before it, or after it. */
static struct chain_bounds bounds_of(const struct year_evidence *e)
{
	bool is_current = e->start && e->start <= e->limit && e->limit - e->start < YEAR - LATE;

	if (!is_current && (e->year || (e->named && e->start)))
		return (struct chain_bounds){ e->start, e->start_pace };
	return (struct chain_bounds){ e->start <= e->limit ? e->start : 0, e->start_pace, e->mtime,
				      e->limit };
}

/* The days before the chain can move no other line, so they are dated as a log that ends there. */
static void extend_backwards(day_chain *chain, const struct log_day *days, int64_t limit)
{
	AUTO_FREE day_chain longer = { 0 };
	const struct log_day *first = chain->at->day;
	int64_t end = first_of(chain->at);
	size_t count = 0;

	while (days + count < first && days[count].end <= first->start)
		count++;
	limit = MIN(end + LATE, MAX(limit, end + CLOCK_AHEAD));
	chain_find(days, count, &(struct chain_bounds){ .end = end, .limit = limit }, &longer);
	vec_each(link, chain)
		vec_push(&longer, *link);
	chain->len = 0;
	vec_each(link, &longer)
		vec_push(chain, *link);
}

static void add_period(struct year_plan *plan, uint64_t offset, int64_t from, int64_t to)
{
	vec_push(&plan->periods, (struct year_period){ offset, MIN(from, to), to, from });
}

/* The log went on from its last day until the mtime, and for less than a year. */
static int64_t end_after(int64_t last, const struct year_evidence *e)
{
	int64_t latest = last + YEAR - LATE;

	return last <= e->limit ? MIN(latest, e->limit) : latest;
}

static void add_periods(struct year_plan *plan, const day_chain *chain, int64_t start,
			const struct year_evidence *e)
{
	add_period(plan, 0, start ? start : first_of(chain->at), first_of(chain->at));
	for (size_t i = 0; i < chain->len; i++) {
		const struct chain_link *link = &chain->at[i];
		bool is_last = i + 1 == chain->len;

		add_period(plan, link->day->start, first_of(link), last_of(link));
		vec_last(&plan->periods)->reached = last_of(link);
		if (is_last || link->day->end < link[1].day->start)
			add_period(plan, link->day->end, last_of(link),
				   is_last ? end_after(last_of(link), e) : first_of(link + 1));
	}
}

int64_t year_plan_make(struct year_plan *plan, const struct log_days *days,
		       const struct year_evidence *e)
{
	AUTO_FREE day_chain chain = { 0 };
	const struct chain_bounds bounds = bounds_of(e);

	*plan = (struct year_plan){ { plan->periods.at, 0, plan->periods.cap }, .year = e->year };
	chain_find(days->list.at, days->list.len, &bounds, &chain);
	if (!chain.len) {
		if (bounds.start)
			add_period(plan, 0, bounds.start,
				   bounds.end ? bounds.limit : end_after(bounds.start, e));
		else if (!e->year)
			add_period(plan, 0, e->limit - YEAR, e->limit);
		return bounds.start;
	}
	if (!bounds.start) {
		if (e->year)
			move_chain(&chain, e->year * YEAR - chain.at->year_start);
		else if (e->named)
			move_to_name(&chain, e->named);
		else
			move_to_leap_year(&chain, e->mtime);
		extend_backwards(&chain, days->list.at, e->limit);
	}
	add_periods(plan, &chain, bounds.start, e);
	return last_of(vec_last(&chain));
}

int year_plan_take(struct year_plan *plan, uint32_t second, uint64_t offset)
{
	if (!plan->periods.len) {
		int64_t first = plan->year * YEAR + second;

		add_period(plan, 0, first, first + YEAR - LATE);
	}
	while (plan->at + 1 < plan->periods.len && plan->periods.at[plan->at + 1].offset <= offset)
		plan->at++;

	const struct year_period *period = &plan->periods.at[plan->at];

	plan->reached = period->reached;
	return year_nearest(second, period->from, period->to);
}
