/* Tells whether the tasks of an array that a dump showed as waiting have all been seen since. */
#include "jobs/load.h"

enum { MOST_TASKS = 1 << 22 }; /* Slurm's largest array */

struct tasks {
	uint8_t *waiting;
	uint64_t limit, count;
	bool has_finished; /* some task has */
	bool has_later;    /* a later dump has a range too */
};

uint64_t range_task_count(struct slice range)
{
	uint64_t count = 0;

	for (struct task_span span; task_span_take(&range, &span);)
		if (span.last >= span.first)
			count += (span.last - span.first) / MAX(span.step, 1) + 1;
	return count;
}

static void mark(struct tasks *tasks, struct task_span span, bool waiting)
{
	for (uint64_t task = span.first; task <= span.last && task < tasks->limit;
	     task += MIN(span.step, tasks->limit)) {
		tasks->count += (uint64_t)(waiting - tasks->waiting[task]);
		tasks->waiting[task] = waiting;
	}
}

static void mark_range(struct tasks *tasks, struct slice range, bool waiting)
{
	for (struct task_span span; task_span_take(&range, &span);)
		mark(tasks, span, waiting);
}

/*
 * Whether `a` is a later state of the range than `b`. A range shrinks from its start as its tasks
 * begin, and one that is cut short with ... shows only that start.
 */
static bool is_later_range(struct slice a, struct slice b)
{
	uint64_t first_a = 0;
	uint64_t first_b = 0;

	if (!slice_find(a, S("...")) && !slice_find(b, S("...")))
		return range_task_count(a) < range_task_count(b);
	slice_take_u64(&a, &first_a);
	slice_take_u64(&b, &first_b);
	return first_a > first_b || (first_a == first_b && !slice_find(a, S("...")));
}

static void account_for(struct tasks *tasks, const struct job *range, const struct claim *claim)
{
	bool other_cluster = claim->cluster.len && range->cluster.len &&
			     !slice_eq(claim->cluster, range->cluster);
	bool earlier_job =
		claim->time != TIME_NONE && claim->time + NEAR_MICROS < range->first_time;

	if (other_cluster || earlier_job || claim->id.number != range->id.number)
		return;
	tasks->has_finished |= claim->kind == CLAIM_ENDED || state_is_finished(claim->facts->state);
	tasks->has_later |= claim->id.kind == PART_RANGE && claim->id.range.len &&
			    is_later_range(claim->id.range, range->id.range);
	if (claim->id.kind == PART_TASK)
		mark(tasks, (struct task_span){ claim->id.part, claim->id.part, 1 }, false);
	else if (claim->id.kind == PART_RANGE && (state_is_finished(claim->facts->state) ||
						  is_later_range(claim->id.range, range->id.range)))
		mark_range(tasks, claim->id.range, false);
}

int range_is_outdated(const struct snapshot *snapshot, const struct job *range, struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };
	AUTO_FREE struct tasks tasks = { 0 };
	struct slice text = range->id.range;
	int found;

	for (struct task_span span; task_span_take(&text, &span);)
		tasks.limit = MAX(tasks.limit, span.last + 1);
	if (tasks.limit > MOST_TASKS)
		return 0;
	tasks.waiting = xcalloc(tasks.limit, 1);
	mark_range(&tasks, range->id.range, true);
	claim_walk_open(&walk, snapshot, slice_head(job_key_slice(&range->key), JOB_NUMBER_BYTES));
	while ((found = claim_walk_next(&walk, err)) > 0)
		vec_each(held, &walk.claims)
			account_for(&tasks, range, &held->claim);
	/* Which tasks were cut off is not known, so any later news of the array outdates them. */
	if (slice_find(range->id.range, S("...")) && (tasks.has_later || !tasks.limit))
		return found < 0 ? found : tasks.has_later || tasks.has_finished;
	return found < 0 ? found : !tasks.count;
}
