#include "fs/views/report/activity.h"

#define ACTIVITY_COLUMNS \
	(TIME_COLUMNS | COLUMN(TABLE_EARLIER) | COLUMN(TABLE_CPUS) | COLUMN(TABLE_GPUS) | \
	 COLUMN(TABLE_REASON))

void job_activity_release(struct job_activity *activity)
{
	time_axis_release(&activity->edges);
	intern_release(&activity->reasons);
	vec_release(&activity->waiting);
}

static int widen_period(struct job_scan *scan, void *context, UNUSED struct error *err)
{
	struct job_activity *activity = context;
	struct interval life;

	vec_each(last, &scan->chosen)
		for (uint32_t row = row_first(&scan->rows, *last); row <= *last; row++)
			if (row_life(&scan->rows, row, scan->set->table->latest_time, &life))
				intervals_widen(&scan->times, life, &activity->period);
	return 0;
}

static size_t step_at(const struct job_activity *activity, int64_t time)
{
	return partition_point(i, activity->edges.len - 2,
			       activity->edges.at[i + 1] * MICROS <= time);
}

/* Adds `amount` CPUs, GPUs or jobs to a series, for the part of `held` within `times`. */
static void add_stretch(struct job_activity *activity, const struct intervals *times,
			enum activity_series series, struct interval held, int64_t amount)
{
	const int64_t *edges = activity->edges.at;

	if (amount <= 0 || held.first == JOB_UNKNOWN || held.last <= held.first)
		return;
	for (size_t step = step_at(activity, held.first);
	     step + 1 < activity->edges.len && edges[step] * MICROS < held.last; step++)
		activity->series[series][step] +=
			(double)amount *
			(double)intervals_cover(times, MAX(held.first, edges[step] * MICROS),
						MIN(held.last, edges[step + 1] * MICROS));
}

static void add_attempt(struct job_activity *activity, const struct job_scan *scan, uint32_t row)
{
	const struct job_rows *rows = &scan->rows;
	int64_t state = rows->at[TABLE_STATE][row];
	bool failed = state_is_failure(state);
	struct interval ran = { row_began(rows, row), row_until(rows, row) };
	struct interval life;

	if (!row_life(rows, row, scan->set->table->latest_time, &life))
		return;
	add_stretch(activity, &scan->times, failed ? FAILING_CPUS : ACTIVE_CPUS, ran,
		    rows->at[TABLE_CPUS][row]);
	add_stretch(activity, &scan->times, failed ? FAILING_GPUS : ACTIVE_GPUS, ran,
		    rows->at[TABLE_GPUS][row]);
	add_stretch(activity, &scan->times, WAITING_JOBS,
		    (struct interval){ rows->at[TABLE_SUBMIT][row],
				       ran.first == JOB_UNKNOWN ? life.last : ran.first },
		    1);
	if (!(rows->at[TABLE_FLAGS][row] & ROW_IS_LAST) ||
	    !state_is_finished((enum job_state)state) ||
	    !intervals_meet(&scan->times, (struct interval){ life.last, life.last }))
		return;
	activity->series[failed ? ENDED_FAILED
			 : state == STATE_COMPLETED
				 ? ENDED_WELL
				 : ENDED_OTHERWISE][step_at(activity, life.last)]++;
}

static void add_waiting(struct job_activity *activity, const struct job_rows *rows, uint32_t row)
{
	uint32_t id = intern(&activity->reasons, row_text(rows, TABLE_REASON, row));

	if (id == activity->waiting.len)
		vec_push(&activity->waiting, (struct waiting_reason){ id, 0, TIME_NONE });
	activity->waiting.at[id].jobs++;
	time_span_add(&activity->waiting.at[id].oldest, &(int64_t){ 0 },
		      rows->at[TABLE_SUBMIT][row]);
}

static int add_page(struct job_scan *scan, void *context, UNUSED struct error *err)
{
	struct job_activity *activity = context;

	vec_each(last, &scan->chosen) {
		for (uint32_t row = row_first(&scan->rows, *last);
		     activity->edges.len && row <= *last; row++)
			add_attempt(activity, scan, row);
		if (scan->rows.at[TABLE_STATE][*last] == STATE_PENDING)
			add_waiting(activity, &scan->rows, *last);
	}
	return 0;
}

/* The first and last step may lie partly outside the period, which must not lower their means. */
static void make_means(struct job_activity *activity, const struct intervals *times)
{
	for (size_t step = 0; step + 1 < activity->edges.len; step++) {
		int64_t length = intervals_cover(
			times, MAX(activity->edges.at[step] * MICROS, activity->period.first),
			MIN(activity->edges.at[step + 1] * MICROS, activity->period.last + 1));

		for (int series = 0; length && series < ENDED_WELL; series++)
			activity->series[series][step] /= (double)length;
	}
}

static int most_jobs_first(const void *left, const void *right)
{
	const struct waiting_reason *a = left;
	const struct waiting_reason *b = right;

	return a->jobs != b->jobs ? COMPARE(b->jobs, a->jobs) : COMPARE(a->text, b->text);
}

int job_activity_run(struct job_activity *activity, const struct job_set *set, struct error *err)
{
	AUTO_FREE struct intervals times = filter_times(set->filter);
	struct interval *period = &activity->period;

	*period = (struct interval){ TIME_NONE, TIME_NONE };
	TRY(job_set_each(set, TIME_COLUMNS | COLUMN(TABLE_EARLIER), widen_period, activity, err));
	if (period->first != TIME_NONE)
		activity->edges = time_axis_buckets(period->first / MICROS, period->last / MICROS,
						    ACTIVITY_STEPS);
	TRY(job_set_each(set, ACTIVITY_COLUMNS, add_page, activity, err));
	make_means(activity, &times);
	vec_sort(&activity->waiting, most_jobs_first);
	return 0;
}
