/* From lines to the jobs that were running where and when they were written. */
#include "base/cancel.h"
#include "jobs/candidates.h"
#include "jobs/joins.h"
#include "jobs/lines.h"
#include "jobs/nodes.h"

enum { ROUND_LINES = 1 << 20 };

struct point {
	int64_t time;
	uint32_t host;
};

/* As many lines as fit in memory. */
struct running_round {
	const struct snapshot *snapshot;
	int64_t slack;
	match_visitor *visit;
	void *context;

	uint32_t number;
	VEC(struct point) points;    /* by host and time, once the round is full */
	struct host_intervals times; /* around the points */
};

static void round_release(struct running_round *round)
{
	vec_release(&round->points);
	vec_release(&round->times);
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left;
	const struct point *b = right;

	return a->host == b->host ? COMPARE(a->time, b->time) : COMPARE(a->host, b->host);
}

static size_t points_before(const struct running_round *round, uint32_t host, int64_t time)
{
	const struct point *at = round->points.at;

	return partition_point(i, round->points.len,
			       at[i].host < host || (at[i].host == host && at[i].time < time));
}

struct host_sighting {
	const struct running_round *round;
	struct interval during;
	bool any;
};

static int look_at_host(uint32_t host, void *context, UNUSED struct error *err)
{
	struct host_sighting *s = context;

	s->any = s->any || points_before(s->round, host, s->during.first) <
				   points_before(s->round, host, s->during.last + 1);
	return 0;
}

static int has_points(struct slice nodes, struct interval during, void *context, struct error *err)
{
	const struct running_round *round = context;
	struct host_sighting s = { round,
				   { during.first - round->slack, during.last + round->slack } };

	TRY(nodes_each_host(round->snapshot, nodes, look_at_host, &s, err));
	return s.any;
}

static int count_points(const struct job *job, void *context, struct error *err)
{
	const struct running_round *round = context;
	struct job_match match = { job, 0, round->number };
	AUTO_FREE struct host_intervals stays = { 0 };

	TRY(job_stays(round->snapshot, job, round->slack, &stays, err));
	host_intervals_merge(&stays);
	vec_each(stay, &stays) {
		size_t first = points_before(round, stay->host, stay->interval.first);
		size_t end = points_before(round, stay->host, stay->interval.last + 1);

		match.lines += end - first;
	}
	return match.lines ? job_match_visit(&match, round->visit, round->context, err) : 0;
}

static int finish_round(struct running_round *round, struct error *err)
{
	AUTO_CANDIDATES candidates = { round->snapshot };

	vec_sort(&round->points, compare_points);
	TRY(cancel_check(err));
	host_intervals_merge(&round->times);
	TRY(candidates_from_spans(&candidates, &round->times, has_points, round, err));
	TRY(candidates_follow(&candidates, count_points, round, err));
	round->points.len = round->times.len = 0;
	round->number++;
	return 0;
}

static void add_point(struct running_round *round, struct point point)
{
	struct interval near = { point.time - round->slack, point.time + round->slack };
	struct interval *last = round->times.len ? &vec_last(&round->times)->interval : NULL;

	vec_push(&round->points, point);
	if (last && near.first >= last->first && near.first <= last->last + MICROS)
		last->last = MAX(last->last, near.last);
	else
		vec_push(&round->times, (struct host_interval){ 0, near });
}

static int add_lines(struct running_round *round, struct scan *scan, const struct lineset *set,
		     struct error *err)
{
	lineset_each(line, set) {
		uint32_t host;
		int64_t time;

		TRY(scan_value(scan, COLUMN_HOST, line, &host, err));
		if (!host)
			continue;
		TRY(scan_time(scan, line, &time, err));
		if (time != TIME_NONE)
			add_point(round, (struct point){ time, host });
	}
	return 0;
}

int jobs_running(const struct selection *selection, int64_t slack, match_visitor *visit,
		 void *context, struct error *err)
{
	AUTO(round_release)
	struct running_round round = { selection->snapshot, slack, visit, context };
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;

	for (size_t span = 0; span < selection->spans.len; span++) {
		if (round.points.len + SEGMENT_LINES > ROUND_LINES)
			TRY(finish_round(&round, err));
		TRY(selection_span(selection, span, &scan, &set, err));
		TRY(add_lines(&round, &scan, &set, err));
	}
	return finish_round(&round, err);
}
