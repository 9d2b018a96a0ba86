#include "job_table/usage.h"

#include "base/hostlist.h"
#include "base/parallel_for.h"
#include "base/zone.h"
#include "job_table/subject.h"
#include "job_table/usage_groups.h"
#include "jobs/nodes.h"

enum { MILLIS = 1000, GROUPS_MEMORY = 24 << 20, MOST_ROUNDS = 256 };

#define USAGE_COLUMNS \
	(TIME_COLUMNS | COLUMN(TABLE_EARLIER) | COLUMN(TABLE_CPUS) | COLUMN(TABLE_GPUS) | \
	 COLUMN(TABLE_CPU_TIME) | COLUMN(TABLE_GPU_UTIL))

int64_t usage_known(const struct usage *usage, enum usage_sum sum)
{
	const uint64_t *sums = usage->sums + sum - SUM_CPU;

	return sums[SUM_WITHOUT_CPU] && !sums[SUM_WITH_CPU]
		       ? JOB_UNKNOWN
		       : (int64_t)(usage->sums[sum] & INT64_MAX);
}

void usages_release(struct usages *usages)
{
	vec_release(&usages->list);
	arena_release(&usages->values);
}

/* One thread at one attempt of a job. */
struct usage_adder {
	struct usage_groups groups;
	const struct job_rows *rows;
	uint64_t job; /* a number for it that no other has had */
	uint32_t row, last_row;
	double share; /* of the attempt that counts for each of its nodes */
	VEC(uint32_t) group_of_code;
	struct buf day;
	struct intervals times;
};

static uint64_t part_of(uint64_t amount, double share)
{
	return share == 1 ? amount : (uint64_t)(int64_t)(MIN((double)amount * share, 1e17) + 0.5);
}

static void count_job(struct usage_adder *a, struct usage_group *group)
{
	int64_t wait = row_wait(a->rows, a->last_row);

	group->last_job = a->job;
	group->sums[SUM_JOBS]++;
	group->sums[SUM_FAILED] += state_is_failure(a->rows->at[TABLE_STATE][a->last_row]);
	if (wait != JOB_UNKNOWN) {
		vec_push(&group->waits, (uint32_t)MIN(wait, UINT32_MAX));
		a->groups.waits++;
	}
}

/* A share that is negative is not known. */
static void add_attempt(struct usage_adder *a, uint32_t place, double share)
{
	if (place == NO_GROUP)
		return;

	struct usage_group *group = &a->groups.list.at[place];
	int64_t *const *at = a->rows->at;
	int64_t seconds = row_seconds(a->rows, a->row);

	if (group->last_job != a->job)
		count_job(a, group);
	if (!seconds || share == 0)
		return;

	int64_t cpus = at[TABLE_CPUS][a->row];
	int64_t gpus = at[TABLE_GPUS][a->row];
	int64_t used = at[TABLE_CPU_TIME][a->row];
	bool is_timed = seconds > 0 && share > 0;
	bool has_cpus = is_timed && cpus >= 0;
	bool has_gpus = is_timed && gpus >= 0;
	/* The record of an attempt that goes on counts only the steps that have ended. */
	bool has_use = used >= 0 && share > 0 && !row_is_open(a->rows, a->row);
	uint64_t cpu = has_cpus ? part_of((uint64_t)seconds * MILLIS * (uint64_t)cpus, share) : 0;
	uint64_t gpu = has_gpus ? part_of((uint64_t)seconds * MILLIS * (uint64_t)gpus, share) : 0;
	uint64_t failed = -(uint64_t)state_is_failure(at[TABLE_STATE][a->row]) & cpu;
	uint64_t *restrict sums = group->sums;

	sums[SUM_CPU] += cpu;
	sums[SUM_GPU] += gpu;
	sums[SUM_FAILED_CPU] += failed;
	sums[has_cpus ? SUM_WITH_CPU : SUM_WITHOUT_CPU]++;
	sums[has_gpus ? SUM_WITH_GPU : SUM_WITHOUT_GPU]++;
	sums[has_use ? SUM_WITH_USED_CPU : SUM_WITHOUT_USED_CPU]++;
	if (has_use) {
		sums[SUM_USED_CPU] += part_of((uint64_t)used / MILLIS, share);
		sums[SUM_MEASURED_CPU] += cpu;
	}
	if (gpu && at[TABLE_GPU_UTIL][a->row] >= 0) {
		sums[SUM_USED_GPU] +=
			part_of(gpu, (double)at[TABLE_GPU_UTIL][a->row] / WHOLE_SHARE);
		sums[SUM_MEASURED_GPU] += gpu;
	}
}

/* How much of the attempt lies within the times, from 0 to 1; or -1 if that is not known. */
static double share_within(const struct usage_adder *a, const struct intervals *times)
{
	if (times->len == 1 && times->at->first == INT64_MIN && times->at->last == INT64_MAX)
		return 1;

	int64_t start = row_began(a->rows, a->row);

	if (start == JOB_UNKNOWN)
		return -1;
	start -= start % MICROS;

	int64_t end = MAX(row_until(a->rows, a->row), start) / MICROS * MICROS;

	return end > start ? (double)intervals_cover(times, start, end) / (double)(end - start)
			   : intervals_meet(times, (struct interval){ start, start });
}

static void add_to_all(struct usage_adder *a, const struct job_scan *scan,
		       UNUSED enum job_column column)
{
	add_attempt(a, a->groups.list.len ? 0 : usage_group_of(&a->groups, S("")),
		    share_within(a, &scan->times));
}

static void add_to_value(struct usage_adder *a, const struct job_scan *scan, enum job_column column)
{
	int64_t code = a->rows->at[column][a->last_row];
	uint32_t *known = &a->group_of_code.at[code]; /* plus 2, so that NO_GROUP is 1 */

	if (!*known)
		*known = usage_group_of(&a->groups, code_text(a->rows, column, code)) + 2;
	add_attempt(a, *known - 2, share_within(a, &scan->times));
}

static int add_to_node(struct slice node, void *context, UNUSED struct error *err)
{
	struct usage_adder *a = context;

	add_attempt(a, usage_group_of(&a->groups, node), a->share);
	return 0;
}

static void add_to_nodes(struct usage_adder *a, const struct job_scan *scan, enum job_column column)
{
	struct slice list = row_text(a->rows, column, a->row);
	size_t nodes = node_list_count(list);
	struct error ignored;

	a->share = share_within(a, &scan->times) / (double)MAX(nodes, 1);
	if (nodes)
		hostlist_each(list, add_to_node, a, &ignored);
	else if (row_first(a->rows, a->last_row) == a->last_row || row_seconds(a->rows, a->row) > 0)
		add_to_node(S(""), a, &ignored);
}

/* Names the day that has this moment, and leaves in a->times what the filter admits of it. */
static int64_t enter_day(struct usage_adder *a, const struct intervals *times, int64_t moment)
{
	int64_t second = floor_div(moment, MICROS);
	int64_t midnight = floor_div(second + zone_offset(second), DAY) * DAY;
	int64_t start;
	int64_t end;

	zone_moments(midnight, &start, &(int64_t){ 0 });
	zone_moments(midnight + DAY, &end, &(int64_t){ 0 });
	end = MAX(end, second + 1) * MICROS;
	a->day.len = a->times.len = 0;
	time_print(&a->day, moment);
	a->day.len = strlen("2026-12-25");
	vec_each(time, times)
		if (time->first < end && time->last >= start * MICROS)
			vec_push(&a->times, (struct interval){ MAX(time->first, start * MICROS),
							       MIN(time->last, end - 1) });
	return end;
}

static bool is_in_day(const struct usage_adder *a, struct interval life)
{
	return a->times.len && a->times.at->first <= life.first && life.last <= a->times.at->last;
}

static void add_to_days(struct usage_adder *a, const struct job_scan *scan,
			UNUSED enum job_column column)
{
	struct interval life;

	if (!row_life(a->rows, a->row, scan->set->table->latest_time, &life)) {
		add_attempt(a, usage_group_of(&a->groups, S("")), share_within(a, &scan->times));
	} else if (is_in_day(a, life)) { /* as the attempt before, most often */
		add_attempt(a, usage_group_of(&a->groups, buf_slice(&a->day)), 1);
	} else {
		for (int64_t moment = life.first; moment <= life.last;) {
			moment = enter_day(a, &scan->times, moment);
			if (intervals_meet(&a->times, life))
				add_attempt(a, usage_group_of(&a->groups, buf_slice(&a->day)),
					    share_within(a, &a->times));
		}
	}
}

struct usage_pass {
	void (*add)(struct usage_adder *a, const struct job_scan *scan, enum job_column column);
	enum job_column column;
	struct usage_adder adders[PARALLEL_THREADS];
};

static void usage_pass_release(struct usage_pass *pass)
{
	for (struct usage_adder *a = pass->adders; a < pass->adders + PARALLEL_THREADS; a++) {
		usage_groups_release(&a->groups);
		vec_release(&a->group_of_code);
		buf_release(&a->day);
		vec_release(&a->times);
	}
}

/* Gives -E2BIG if the groups should be shared out among more rounds. */
static int add_page(struct job_scan *scan, void *context, struct error *err)
{
	struct usage_pass *pass = context;
	struct usage_adder a =
		pass->adders[scan->member]; /* a copy keeps the threads' caches apart */

	a.rows = &scan->rows;
	if (pass->add == add_to_value) {
		size_t codes = column_codes(a.rows, pass->column);

		vec_reserve(&a.group_of_code, codes);
		memset(a.group_of_code.at, 0, codes * sizeof(uint32_t));
	}
	vec_each(last, &scan->chosen) {
		a.job++;
		a.last_row = *last;
		for (a.row = row_first(a.rows, *last); a.row <= *last; a.row++)
			pass->add(&a, scan, pass->column);
	}
	pass->adders[scan->member] = a;
	if (usage_groups_cost(&a.groups) > GROUPS_MEMORY && a.groups.list.len > STATE_COUNT &&
	    a.groups.rounds < MOST_ROUNDS)
		return error_set(err, E2BIG, "too many groups for one round");
	return 0;
}

static int add_round(const struct job_set *set, const struct usage_pass *kind, uint32_t round,
		     uint32_t rounds, struct usages *out, struct error *err)
{
	AUTO(usage_pass_release) struct usage_pass pass = *kind;

	for (int i = 0; i < PARALLEL_THREADS; i++)
		pass.adders[i].groups = (struct usage_groups){ round, rounds };
	TRY(job_set_each_at_once(set, USAGE_COLUMNS | COLUMN(pass.column), add_page, &pass, err));
	for (int i = 1; i < PARALLEL_THREADS; i++)
		usage_groups_merge(&pass.adders[0].groups, &pass.adders[i].groups);
	usage_groups_finish(&pass.adders[0].groups, out);
	return 0;
}

static int add_up(const struct job_set *set, const struct usage_pass *kind, struct usages *out,
		  struct error *err)
{
	int status = -E2BIG;

	for (uint32_t rounds = 1; status == -E2BIG; rounds *= 4) {
		out->list.len = 0;
		arena_release(&out->values);
		status = 0;
		for (uint32_t round = 0; round < rounds && status >= 0; round++)
			status = add_round(set, kind, round, rounds, out, err);
	}
	return status;
}

static int value_order(const void *left, const void *right)
{
	struct slice a = ((const struct usage *)left)->value;
	struct slice b = ((const struct usage *)right)->value;

	return a.len && b.len ? hostlist_compare(a, b) : COMPARE(b.len, a.len);
}

static int size_order(const void *left, const void *right)
{
	int order = COMPARE(((const struct usage *)right)->sums[SUM_JOBS],
			    ((const struct usage *)left)->sums[SUM_JOBS]);

	return order ? order : value_order(left, right);
}

int usage_per(const struct job_set *set, enum subject subject, struct usages *out,
	      struct error *err)
{
	struct usage_pass kind = { add_to_days, TABLE_FLAGS };

	if (subject != SUBJECT_TIME)
		kind = (struct usage_pass){ subject == SUBJECT_HOST ? add_to_nodes : add_to_value,
					    subject_column(subject) };
	TRY(add_up(set, &kind, out, err));
	vec_sort(&out->list, subject == SUBJECT_TIME ? value_order : size_order);
	return 0;
}

int usage_total(const struct job_set *set, struct usage *out, struct error *err)
{
	AUTO_USAGES all = { 0 };

	TRY(add_up(set, &(struct usage_pass){ add_to_all, TABLE_FLAGS }, &all, err));
	*out = all.list.len ? *all.list.at
			    : (struct usage){ .wait_p50 = JOB_UNKNOWN, .wait_p95 = JOB_UNKNOWN };
	out->value = S("");
	return 0;
}
