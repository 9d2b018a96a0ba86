/* From lines to the jobs that were running where and when they were written. */
#include "base/cancel.h"
#include "base/parallel_for.h"
#include "job_table/joins.h"
#include "jobs/nodes.h"

enum { ROUND_LINES = 1 << 20 };

struct point {
	int64_t time;
	uint32_t host;
};

/* As many lines as fit in memory. */
struct running_round {
	struct job_set *set;
	int64_t slack;
	VEC(struct point) points;    /* by host and time, once the round is full */
	struct host_intervals times; /* around the points */
	struct job_rows rows[PARALLEL_THREADS];
};

static void round_release(struct running_round *round)
{
	vec_release(&round->points);
	vec_release(&round->times);
	for (int i = 0; i < PARALLEL_THREADS; i++)
		job_rows_release(&round->rows[i]);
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

struct job_stays {
	struct host_intervals list;
	struct interval during;
};

static int add_stay(uint32_t host, void *context, UNUSED struct error *err)
{
	struct job_stays *stays = context;

	vec_push(&stays->list, (struct host_interval){ host, stays->during });
	return 0;
}

static uint64_t count_points(const struct running_round *round, struct host_intervals *stays)
{
	uint64_t lines = 0;

	host_intervals_merge(stays);
	vec_each(stay, stays)
		lines += points_before(round, stay->host, stay->interval.last + 1) -
			 points_before(round, stay->host, stay->interval.first);
	stays->len = 0;
	return lines;
}

static int join_page(void *context, unsigned member, size_t page, struct error *err)
{
	struct running_round *round = context;
	struct job_rows *rows = &round->rows[member];
	AUTO_FREE struct job_stays stays = { 0 };

	if (!page_may_run(round->set->table->pages.at[page], &round->times))
		return 0;
	TRY(cancel_check(err));
	TRY(job_rows_load(rows, round->set->table->pages.at[page], TIME_COLUMNS, err));

	AUTO_DROP struct host_aliases *aliases = host_aliases_of(round->set->snapshot);

	for (uint32_t row = 0; row < rows->page->rows; row++) {
		if (row_window(rows, row, &stays.during) &&
		    host_intervals_meet(&round->times, 0, stays.during)) {
			stays.during.first -= round->slack;
			stays.during.last += round->slack;
			TRY(job_rows_load(rows, rows->page, COLUMN(TABLE_NODES), err));
			TRY(aliases_each_host(round->set->snapshot, aliases,
					      row_text(rows, TABLE_NODES, row), add_stay, &stays,
					      err));
		}
		if (stays.list.len && rows->at[TABLE_FLAGS][row] & ROW_IS_LAST)
			join_add(round->set, page, row, count_points(round, &stays.list));
	}
	return 0;
}

static int finish_round(struct running_round *round, struct error *err)
{
	vec_sort(&round->points, compare_points);
	host_intervals_merge(&round->times);
	TRY(parallel_for(0, round->set->table->pages.len, join_page, round, err));
	round->points.len = round->times.len = 0;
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

int jobs_running(struct job_set *set, const struct selection *selection, int64_t slack,
		 struct error *err)
{
	AUTO(round_release) struct running_round round = { set, slack };
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset lines;

	join_begin(set);
	for (size_t span = 0; span < selection->spans.len; span++) {
		if (round.points.len + SEGMENT_LINES > ROUND_LINES)
			TRY(finish_round(&round, err));
		TRY(selection_span(selection, span, &scan, &lines, err));
		TRY(add_lines(&round, &scan, &lines, err));
	}
	return finish_round(&round, err);
}
