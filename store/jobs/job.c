/* One job's steps and facts, and the job that stands for one of its attempts. */
#include "base/calendar.h"
#include "base/hostlist.h"
#include "formats/jobs/mentions/event_messages.h"
#include "jobs/assemble.h"
#include "jobs/group.h"

static void claim_memory_free(void *object)
{
	struct claim_memory *memory = object;

	vec_each(other, &memory->borrowed)
		shared_drop(*other);
	vec_release(&memory->borrowed);
	arena_release(&memory->arena);
	free(memory);
}

struct claim_memory *claim_memory_new(void)
{
	struct claim_memory *memory = NEW(struct claim_memory);

	shared_init(&memory->shared, claim_memory_free);
	return memory;
}

static void job_free(void *object)
{
	struct job *job = object;

	group_free(job->group);
	vec_release(&job->attempts);
	vec_release(&job->steps);
	vec_release(&job->claims);
	shared_drop(job->whole);
	shared_drop(job->memory);
	free(job->name);
	free(job);
}

struct job *job_new(const void *memory)
{
	struct job *job = NEW(struct job);

	shared_init(&job->shared, job_free);
	job->memory = shared_hold(memory);
	job->first_time = TIME_NONE;
	job->facts = no_job_facts;
	return job;
}

void jobs_release(struct jobs *jobs)
{
	vec_each(job, jobs)
		shared_drop(*job);
	vec_release(jobs);
}

size_t job_cost(const struct job *job)
{
	size_t each_claim = sizeof(struct job_claim) + sizeof(struct job_facts);

	/* A group's lines count twice, as the query of its lines holds a copy. */
	if (job->group)
		return sizeof(*job) + sizeof(*job->group) + job->facts.texts[JOB_NODES].len +
		       job->group->parts.cap * sizeof(struct group_part) +
		       job->group->lines.cap * 2 * sizeof(struct claimed_lines);
	return sizeof(*job) + job->claims.cap * each_claim + job->steps.cap * sizeof(struct step);
}

bool attempt_window(const struct job_facts *attempt, int64_t *from, int64_t *to)
{
	int64_t end = attempt->numbers[JOB_END];
	int64_t elapsed = attempt->numbers[JOB_ELAPSED];

	*from = job_facts_began(attempt);
	if (!is_known(*from) || !attempt->texts[JOB_NODES].len)
		return false;
	if (!is_known(end) && state_is_finished(attempt->state))
		end = *from + (is_known(elapsed) ? MIN(elapsed, (int64_t)UINT32_MAX) * MICROS : 0);
	*to = window_end(end);
	return true;
}

/* batch and extern come before the numbered steps, as in sacct. */
static int compare_step_ids(struct slice a, struct slice b)
{
	bool a_number = a.len && is_digit(*a.ptr);
	bool b_number = b.len && is_digit(*b.ptr);

	if (a_number != b_number)
		return a_number - b_number;
	return a_number && a.len != b.len ? COMPARE(a.len, b.len) : slice_compare(a, b);
}

static int same_step_order(const struct ranked_record *a, const struct ranked_record *b)
{
	int order = COMPARE(a->claim->attempt, b->claim->attempt);

	return order ? order
		     : compare_step_ids(a->facts->texts[JOB_STEP], b->facts->texts[JOB_STEP]);
}

static int step_order(const void *a, const void *b)
{
	int order = same_step_order(a, b);

	return order ? order : ranked_record_compare(a, b);
}

static int line_order(const void *a, const void *b)
{
	return COMPARE((*(struct job_claim *const *)a)->line,
		       (*(struct job_claim *const *)b)->line);
}

/* A step's row with no time belongs to the attempt of the job's row above it. */
static void place_untimed_steps(struct job *job)
{
	AUTO_FREE VEC(struct job_claim *) rows = { 0 };
	const struct job_claim *above = NULL;

	vec_each(held, &job->claims)
		if (held->claim.kind <= CLAIM_STEP && held->claim.time == TIME_NONE)
			vec_push(&rows, held);
	vec_sort(&rows, line_order);
	vec_each(row, &rows) {
		if ((*row)->claim.kind == CLAIM_RECORD)
			above = *row;
		else if (above)
			(*row)->attempt = above->attempt;
	}
}

static void settle_steps(struct job *job)
{
	AUTO_FREE struct ranked_records records = { 0 };

	if (job->attempts.len > 1)
		place_untimed_steps(job);
	vec_each(held, &job->claims) {
		if (held->claim.kind != CLAIM_STEP)
			continue;
		vec_push(&records, (struct ranked_record){ held->claim.facts, held->claim.rank,
							   .claim = held });
	}
	vec_sort(&records, step_order);
	for (size_t i = 0, end; i < records.len; i = end) {
		struct step step = { .attempt = records.at[i].claim->attempt };

		for (end = i + 1;
		     end < records.len && !same_step_order(&records.at[i], &records.at[end]);)
			end++;
		merge_records(&records.at[i], end - i, &step.facts);
		vec_push(&job->steps, step);
	}
}

void facts_inherit(struct job_facts *facts, const struct job_facts *earlier)
{
	static const enum job_text texts[] = { JOB_NAME,      JOB_USER,       JOB_ACCOUNT,
					       JOB_PARTITION, JOB_DEPENDENCY, JOB_STDOUT,
					       JOB_SERVER,    JOB_QOS,        JOB_STDERR,
					       JOB_WORK_DIR };
	static const enum job_number numbers[] = { JOB_SUBMIT, JOB_UID, JOB_MEMORY, JOB_TIME_LIMIT,
						   JOB_REQ_MEMORY };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (!facts->texts[texts[i]].len)
			facts->texts[texts[i]] = earlier->texts[texts[i]];
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (!is_known(facts->numbers[numbers[i]]))
			facts->numbers[numbers[i]] = earlier->numbers[numbers[i]];
}

void facts_fill_gaps(struct job_facts *facts)
{
	int64_t *n = facts->numbers;

	if (!is_known(n[JOB_ELAPSED]) && is_known(n[JOB_START]) && n[JOB_END] >= n[JOB_START])
		n[JOB_ELAPSED] = n[JOB_END] / MICROS - n[JOB_START] / MICROS;
	if (!is_known(n[JOB_NODE_COUNT]) && facts->texts[JOB_NODES].len) {
		struct error ignored;
		size_t count;

		if (hostlist_count(facts->texts[JOB_NODES], &count, &ignored) >= 0)
			n[JOB_NODE_COUNT] = (int64_t)count;
	}
}

/* The memory of all of a step's tasks. If the sum is not recorded, it is estimated as seff does. */
static int64_t step_memory(const int64_t *n)
{
	int64_t estimate;

	if (n[JOB_TOTAL_RSS] > 0 || n[JOB_MAX_RSS] <= 0)
		return n[JOB_TOTAL_RSS];
	if (__builtin_mul_overflow(n[JOB_MAX_RSS], MAX(n[JOB_TASKS], MAX(n[JOB_NODE_COUNT], 1)),
				   &estimate))
		return INT64_MAX;
	return estimate;
}

/* The attempt that was not over at that time; a new one if the last was requeued; or NULL. */
static struct job_facts *attempt_at(struct job *job, int64_t time)
{
	vec_each(attempt, &job->attempts)
		if (is_known(attempt->numbers[JOB_END]) ? time <= attempt->numbers[JOB_END]
							: !state_is_finished(attempt->state))
			return attempt;
	if (!state_may_run_again(vec_last(&job->attempts)->state) ||
	    !is_known(vec_last(&job->attempts)->numbers[JOB_END]) ||
	    time < vec_last(&job->attempts)->numbers[JOB_END] + (int64_t)MINUTE * MICROS)
		return NULL;
	vec_push(&job->attempts, no_job_facts);
	return vec_last(&job->attempts);
}

/* Slurm 26.05's controller logs no start for a backfilled job, but slurmd logs the launch. */
static void fill_unlogged_starts(struct job *job)
{
	vec_each(held, &job->claims) {
		const struct claim *launch = &held->claim;
		struct job_facts *attempt =
			is_launch(launch) ? attempt_at(job, launch->time) : NULL;

		if (!attempt || is_known(job_facts_began(attempt)) ||
		    attempt->numbers[JOB_SUBMIT] > launch->time + (int64_t)MINUTE * MICROS)
			continue;
		held->attempt = (uint32_t)(attempt - job->attempts.at);
		attempt->numbers[JOB_START] = MAX(launch->time, attempt->numbers[JOB_SUBMIT]);
		if (!attempt->texts[JOB_NODES].len)
			attempt->texts[JOB_NODES] = launch->facts->texts[JOB_NODES];
		if (attempt->state <= STATE_PENDING && !is_known(attempt->numbers[JOB_END])) {
			attempt->state = STATE_RUNNING;
			attempt->texts[JOB_REASON] = S("");
			attempt->numbers[JOB_ELAPSED] = JOB_UNKNOWN;
		}
	}
}

/* Slurm measures the use of GPUs by process, so steps add up, each for its share of the time. */
static int64_t steps_gpu_use(const struct job *job, size_t attempt)
{
	int64_t elapsed = job->attempts.at[attempt].numbers[JOB_ELAPSED];
	int64_t sum = JOB_UNKNOWN;

	vec_each(step, &job->steps) {
		const int64_t *n = step->facts.numbers;

		if (step->attempt != attempt || n[JOB_GPU_UTIL] < 0)
			continue;

		double share = elapsed > 0 && is_known(n[JOB_ELAPSED])
				       ? MIN((double)n[JOB_ELAPSED] / (double)elapsed, 1)
				       : 1;

		add_known(&sum, (int64_t)((double)MIN(n[JOB_GPU_UTIL], UINT32_MAX) * share + 0.5));
	}
	return sum;
}

static void settle_attempts(struct job *job)
{
	AUTO_FREE int64_t *step_time = xrealloc(NULL, job->attempts.len, sizeof(*step_time));

	for (size_t i = 0; i < job->attempts.len; i++)
		step_time[i] = JOB_UNKNOWN;
	vec_each(step, &job->steps) {
		int64_t *n = job->attempts.at[step->attempt].numbers;

		n[JOB_MAX_RSS] = MAX(n[JOB_MAX_RSS], step->facts.numbers[JOB_MAX_RSS]);
		n[JOB_TOTAL_RSS] = MAX(n[JOB_TOTAL_RSS], step_memory(step->facts.numbers));
		n[JOB_TASKS] = MAX(n[JOB_TASKS], step->facts.numbers[JOB_TASKS]);
		add_known(&step_time[step->attempt], step->facts.numbers[JOB_CPU_TIME]);
	}
	for (size_t i = 0; i < job->attempts.len; i++) {
		struct job_facts *attempt = &job->attempts.at[i];

		/* sacct -X prints 0, as it adds up the steps that it was told to leave out. */
		if (attempt->numbers[JOB_CPU_TIME] <= 0 && is_known(step_time[i]))
			attempt->numbers[JOB_CPU_TIME] = step_time[i];
		if (i)
			facts_inherit(attempt, attempt - 1);
		facts_fill_gaps(attempt);
		if (attempt->numbers[JOB_GPUS] > 0 && !is_known(attempt->numbers[JOB_GPU_UTIL]))
			attempt->numbers[JOB_GPU_UTIL] = steps_gpu_use(job, i);
	}
	job->facts = *vec_last(&job->attempts);
}

/* Of two ids with one raw id, a task beats the waiting range that it came from. */
static bool names_better(const struct job_id *a, const struct job_id *b)
{
	struct job_key x = job_key_of(a);
	struct job_key y = job_key_of(b);

	if (a->kind == PART_NONE || b->kind == PART_NONE)
		return b->kind == PART_NONE;
	if ((a->kind == PART_RANGE) != (b->kind == PART_RANGE))
		return b->kind == PART_RANGE;
	return slice_compare(job_key_slice(&x), job_key_slice(&y)) <= 0;
}

void job_settle(struct job *job)
{
	vec_each(held, &job->claims) {
		if (names_better(&held->claim.id, &job->id))
			job->id = held->claim.id;
		job->raw_id = held->claim.raw_id ? held->claim.raw_id : job->raw_id;
		job->batch_time = MAX(job->batch_time, held->batch_time);
	}
	job->key = job_key_of(&job->id);
	if (job->id.kind == PART_NONE)
		job->raw_id = job->id.number;
	settle_steps(job);
	if (job->attempts.len) {
		fill_unlogged_starts(job);
		settle_attempts(job);
	}
	vec_trim(&job->attempts);
	vec_trim(&job->steps);
	vec_trim(&job->claims);
}

struct job *job_attempt(const struct job *whole, uint32_t number)
{
	struct job *job = job_new(whole->memory);

	job->id = whole->id;
	job->key = whole->key;
	job->incarnation = whole->incarnation;
	job->name = xstrdup(whole->name);
	job->raw_id = whole->raw_id;
	job->cluster = whole->cluster;
	job->first_time = whole->first_time;
	job->batch_time = whole->batch_time;
	job->loss_time = whole->loss_time;
	job->only_attempt = number;
	job->whole = shared_hold(whole);
	job->facts = whole->attempts.at[number - 1];
	vec_push(&job->attempts, job->facts);
	vec_each(step, &whole->steps)
		if (step->attempt == number - 1)
			vec_push(&job->steps, (struct step){ step->facts });
	vec_each(held, &whole->claims) {
		if (held->attempt != number - 1)
			continue;
		vec_push(&job->claims, *held);
		vec_last(&job->claims)->attempt = 0;
	}
	return job;
}

int64_t job_earliest(const struct job *job)
{
	int64_t time = job->group ? job->group->earliest : INT64_MAX;

	if (job->first_time != TIME_NONE)
		time = MIN(time, job->first_time);
	vec_each(attempt, &job->attempts)
		for (enum job_number event = JOB_SUBMIT; event <= JOB_END; event++)
			if (is_known(attempt->numbers[event]))
				time = MIN(time, attempt->numbers[event]);
	return time;
}

/*
 * Its own lines are known by its ids, and those of its nodes by when it ran. So a nightly expiry
 * moves no mtime of a job that began over an hour after the cut, and rsync does not send it again.
 */
struct removal_scope job_removal_scope(const struct job *job)
{
	const int64_t margin = (int64_t)3600 * MICROS;

	job = job->whole ? job->whole : job;

	struct removal_scope scope = { job_earliest(job),
				       { job->id.number, job->id.number },
				       { UINT64_MAX, 0 } };

	if (scope.since != INT64_MAX)
		scope.since -= margin;
	for (size_t i = 0; i <= (job->group ? job->group->parts.len : 0); i++) {
		uint64_t raw_id = i ? job->group->parts.at[i - 1].raw_id : job->raw_id;

		if (raw_id)
			scope.raw_ids = (struct job_numbers){ MIN(scope.raw_ids.first, raw_id),
							      MAX(scope.raw_ids.last, raw_id) };
	}
	return scope;
}
