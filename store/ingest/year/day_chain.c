/*
 * The chain is found from the end backwards, by dynamic programming: each day keeps the best way
 * from it to the end, and the year that this way gives it.
 *
 * Scores are logarithms of odds. A silence of an hour costs 0.7, of a day 3.2, of a month 6.6 and
 * of half a year 8.4. The weights below were fitted to logs like those that tests/e2e/test_years.py
 * makes, from busy ones to those with a line a quarter, with and without strays.
 */
#include "ingest/year/day_chain.h"

#include <math.h>

#define DAY_GAIN 8.3     /* for visiting a day */
#define UNSET_GAIN 4.3   /* instead, for a day that an unset clock may have written */
#define LINES_GAIN 2.2   /* times the logarithm of its lines */
#define OUTLAST_GAIN 7.0 /* for each other date that came and went within it */
#define SPARSE_GAIN 3.1  /* times what the log's usual silence costs above NEAR */
#define STEADY_GAIN 6.2  /* times the pace, for going on without a silence */
#define NEAR 4.6         /* the cost of a silence of four days, at which that gain ends */
#define BACK_FACTOR 4.0  /* a late line costs so many times the silence */
#define PACE_COST 2.0    /* times the change of pace across a long silence */
#define PACE_RELIEF 0.16 /* times the usual silence, by which that is less in a sparse log */
#define LONG_SILENCE (14.0 * DAY)
#define MTIME_FACTOR 17.0  /* the first hours between the last line and the mtime cost this more */
#define MTIME_NEAR 2.2     /* the cost of those eight hours */
#define LINES_AS_STEPS 0.1 /* times the logarithm of a day's lines, in the usual silence */

enum {
	LOOK_AHEAD = 256, /* days; no more strays than this follow one another */
	NEIGHBOURS = 24,  /* days on either side, among which a day's pace is counted */
	FEW_STRAYS = 3,   /* days that are looked past for a day's true neighbour */
	BUSY = 1000,      /* lines, beyond which more say nothing new */
};

/* From a day to the end. */
struct way {
	double score; /* -INFINITY if no year suits the day */
	double pace;  /* the logarithm of the lines in the PACE_DAYS around the day */
	int64_t year_start;
	size_t next; /* or 0 at the end */
};

struct chain_search {
	const struct log_day *days;
	size_t count;
	const struct chain_bounds *bounds;
	struct way *ways;
	double usual_silence; /* as a cost */
};

/* A machine that boots with an unset clock writes many lines, which prove nothing. */
static double lines_of(const struct log_day *day)
{
	return day->may_be_unset ? 1 : (double)MIN(day->lines, BUSY);
}

static int64_t days_apart(const struct log_day *a, const struct log_day *b)
{
	int64_t apart = llabs((int64_t)(a->first / DAY) - b->first / DAY);

	return MIN(apart, YEAR / DAY - apart);
}

static double silence_cost(int64_t seconds)
{
	return log1p((double)llabs(seconds) / HOUR);
}

/* The mean cost of the silence after a day. A day that lies within another has none. */
static double usual_silence(const struct log_day *days, size_t count)
{
	double sum = 0;
	double steps = 0;
	uint64_t end = 0;

	for (size_t at = 0; at < count; end = MAX(end, days[at].end), at++) {
		int64_t last = days[at].last;
		int64_t least = YEAR;

		steps += LINES_AS_STEPS * log(lines_of(&days[at]));
		if (at + 1 == count)
			break;
		for (size_t i = at + 1; i < MIN(count, at + 1 + FEW_STRAYS); i++)
			least = MIN(least,
				    llabs(latest_until(days[i].first, last - DAY + YEAR) - last));
		steps++;
		if (days[at].start >= end && days[at + 1].start >= days[at].end)
			sum += silence_cost(least);
	}
	return steps ? sum / steps : 0;
}

/* The lines of the days near a day, on one side of it. A lone line gains little from busy ones. */
static double lines_beside(const struct chain_search *s, size_t at, int direction)
{
	const struct log_day *day = &s->days[at];
	double lines = 0;

	for (int n = 1, others = 0; n < NEIGHBOURS && others < FEW_STRAYS; n++) {
		size_t i = at + (size_t)(n * direction);

		if (i >= s->count)
			break;
		others = days_apart(day, &s->days[i]) <= PACE_DAYS / 2 ? 0 : others + 1;
		lines += others ? 0 : MIN(lines_of(&s->days[i]), lines_of(day));
	}
	return lines;
}

static double pace_of(double lines)
{
	return log(MAX(MIN(lines, BUSY), 1));
}

static double gain_of(const struct chain_search *s, size_t at)
{
	const struct log_day *day = &s->days[at];
	double sparse_gain = SPARSE_GAIN * MAX(s->usual_silence - NEAR, 0);

	return (day->may_be_unset ? UNSET_GAIN : DAY_GAIN + sparse_gain) +
	       LINES_GAIN * log(lines_of(day)) + OUTLAST_GAIN * (double)(day->days_then - 1 - at);
}

/* A busy log mostly goes straight on. It seldom falls silent and comes back as a quiet one. */
static double step_cost(const struct chain_search *s, int64_t seconds, double pace_before,
			double pace_after)
{
	double silence = silence_cost(seconds);
	double length = MIN((double)llabs(seconds) / LONG_SILENCE, 1);

	return silence * (seconds < 0 ? BACK_FACTOR : 1) +
	       (PACE_COST - PACE_RELIEF * s->usual_silence) * length *
		       fabs(pace_before - pace_after) -
	       STEADY_GAIN * MAX(1 - silence / NEAR, 0) * MIN(pace_before, pace_after);
}

/* An mtime close to a line is no accident. One that is far may be a copy's, and says little. */
static double end_cost(const struct chain_bounds *bounds, int64_t time)
{
	double silence = bounds->end ? silence_cost(bounds->end - time) : 0;

	return silence + MTIME_FACTOR * MIN(silence, MTIME_NEAR);
}

/* Takes this way from a day if it is better, and the bounds allow it. */
static void offer_way(const struct chain_search *s, size_t at, struct way way)
{
	const struct chain_bounds *bounds = s->bounds;

	if (bounds->start && bounds->end &&
	    way.year_start + s->days[at].first < bounds->start - LATE)
		return;
	if (way.score > s->ways[at].score)
		s->ways[at] = way;
}

static void find_way(const struct chain_search *s, size_t at)
{
	const struct log_day *day = &s->days[at];
	int64_t limit = s->bounds->end ? s->bounds->limit : INT64_MAX;
	int64_t last = s->bounds->end ? latest_until(day->last, limit) : day->last;
	double gain = gain_of(s, at);
	double pace = pace_of(lines_beside(s, at, -1) + lines_of(day) + lines_beside(s, at, 1));

	s->ways[at].score = -INFINITY;
	offer_way(s, at, (struct way){ gain - end_cost(s->bounds, last), pace, last - day->last });
	for (size_t i = at + 1; i < MIN(s->count, at + LOOK_AHEAD); i++) {
		const struct way *rest = &s->ways[i];
		int64_t next = rest->year_start + s->days[i].first;

		if (gain + rest->score + STEADY_GAIN * pace <= s->ways[at].score)
			continue;
		/* Days whose lines are mixed are from two clocks, except around midnight. */
		if (s->days[i].start < day->end && days_apart(day, &s->days[i]) > 1)
			continue;
		last = latest_until(day->last, MIN(next + LATE, limit));
		offer_way(s, at,
			  (struct way){ gain + rest->score -
						step_cost(s, next - last, pace, rest->pace),
					pace, last - day->last, i });
	}
}

/* By how much the years of a way that has no end must move, for it to go on from the start. */
static int64_t shift_of(const struct chain_search *s, size_t at)
{
	const struct chain_bounds *bounds = s->bounds;
	int64_t first = s->ways[at].year_start + s->days[at].first;

	if (!bounds->start || bounds->end)
		return 0;
	return latest_until(s->days[at].first, bounds->start - LATE + YEAR) - first;
}

static double score_from_start(const struct chain_search *s, size_t at)
{
	const struct chain_bounds *bounds = s->bounds;
	const struct way *way = &s->ways[at];

	if (!bounds->start)
		return way->score;

	int64_t first = way->year_start + shift_of(s, at) + s->days[at].first;
	double pace = bounds->start_pace ? pace_of(bounds->start_pace) : way->pace;

	return way->score - step_cost(s, first - bounds->start, pace, way->pace);
}

void chain_find(const struct log_day *days, size_t count, const struct chain_bounds *bounds,
		day_chain *out)
{
	AUTO_FREE struct way *ways = xcalloc(count + 1, sizeof(*ways));
	const struct chain_search s = { days, count, bounds, ways, usual_silence(days, count) };
	double best = bounds->start ? -end_cost(bounds, bounds->start) : -INFINITY;
	size_t first = count;

	for (size_t at = count; at--;) {
		find_way(&s, at);

		double score = score_from_start(&s, at);

		if (score > best) {
			best = score;
			first = at;
		}
	}
	for (size_t at = first; at < count; at = ways[at].next ? ways[at].next : count)
		vec_push(out, (struct chain_link){ &days[at],
						   ways[at].year_start + shift_of(&s, first) });
}
