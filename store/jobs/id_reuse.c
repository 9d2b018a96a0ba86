/* Sorts the claims under one id into attempts, and those into the jobs that have had the id. */
#include "base/calendar.h"
#include "jobs/assemble.h"

/* A line this far outside a job's life is about another job with its id. */
#define LONG_GAP ((int64_t)60 * DAY * MICROS)
/* A job that was last seen waiting or running may go on for this long. */
#define LONGEST_LIFE ((int64_t)366 * DAY * MICROS)
/* A job that has ended for good can be requeued by hand only while the scheduler remembers it. */
#define REVIVAL ((int64_t)DAY * MICROS)
/* A job that was last seen waiting, or running with no known limit, may be requeued this late. */
#define UNSEEN_REQUEUE ((int64_t)30 * DAY * MICROS)
/* Nodes' clocks may be behind the controller's. */
#define CLOCK_SLACK ((int64_t)MINUTE * MICROS)

struct attempt {
	struct ranked_records records;
	struct job_facts facts;
	struct slice cluster;
	bool submitted, requeued;
};

struct attempts {
	struct attempt **at;
	size_t len, cap;
};

struct life {
	struct attempts attempts;
	struct job *job;
	int64_t last_time;
};

struct lives {
	struct life *at;
	size_t len, cap;
};

bool may_be_equal(struct slice a, struct slice b)
{
	if (slice_ends(b, S("+")) && a.len && b.len <= a.len + 1)
		return slice_starts(a, slice_head(b, b.len - 1));
	return !a.len || !b.len || (slice_chop(&a, S("+")) ? slice_starts(b, a) : slice_eq(a, b));
}

bool may_be_same_user(const struct job_facts *a, const struct job_facts *b)
{
	int64_t uid = a->numbers[JOB_UID];

	if (is_known(uid) && uid == b->numbers[JOB_UID])
		return true;
	return may_be_equal(a->texts[JOB_USER], b->texts[JOB_USER]);
}

/* Where an attempt stands in time; TIME_NONE if nothing says. */
static int64_t anchor(const struct job_facts *facts)
{
	const int64_t *n = facts->numbers;

	return is_known(n[JOB_START]) ? n[JOB_START]
	       : is_known(n[JOB_END]) ? n[JOB_END]
				      : n[JOB_SUBMIT];
}

static void cast(struct attempt *attempt, const struct ranked_record *record)
{
	vec_push(&attempt->records, *record);
	vec_sort(&attempt->records, ranked_record_compare);
	merge_records(attempt->records.at, attempt->records.len, &attempt->facts);
	attempt->cluster = attempt->cluster.len ? attempt->cluster : record->cluster;
	attempt->submitted |= record->submitted;
	attempt->requeued |= record->requeued;
}

static struct attempt *attempt_new(const struct ranked_record *record)
{
	struct attempt *attempt = NEW(struct attempt);

	cast(attempt, record);
	return attempt;
}

/* How surely a record is about an attempt: 0 if it is not. Those with a start are placed first. */
static int likeness(const struct attempt *attempt, const struct ranked_record *record)
{
	const int64_t *a = attempt->facts.numbers;
	const int64_t *v = record->facts->numbers;
	bool same_submit = is_near(a[JOB_SUBMIT], v[JOB_SUBMIT]);
	bool may_be_same_submit =
		same_submit || !is_known(a[JOB_SUBMIT]) || !is_known(v[JOB_SUBMIT]);

	if (!may_be_equal(attempt->cluster, record->cluster) ||
	    !may_be_same_user(&attempt->facts, record->facts))
		return 0;
	if (is_known(v[JOB_START])) {
		if (is_near(a[JOB_START], v[JOB_START]))
			return a[JOB_START] / MICROS == v[JOB_START] / MICROS ? 4 : 3;

		/* Slurm moves the start when nodes have to boot first. */
		int64_t earlier_end = a[JOB_START] < v[JOB_START] ? a[JOB_END] : v[JOB_END];

		if (!is_known(earlier_end))
			return same_submit;
		return may_be_same_submit &&
		       earlier_end >= MAX(a[JOB_START], v[JOB_START]) + NEAR_MICROS;
	}
	if (is_near(a[JOB_END], v[JOB_END]))
		return 3;
	if (is_known(v[JOB_END]) && is_known(a[JOB_END]))
		return may_be_same_submit && is_known(a[JOB_START]) && a[JOB_START] <= v[JOB_END] &&
		       v[JOB_END] <= a[JOB_END] + CLOCK_SLACK;
	if (same_submit)
		return 2;

	/* One knows only the beginning and the other only what came later. */
	int64_t gap = is_known(v[JOB_END]) ? v[JOB_END] - anchor(&attempt->facts)
					   : anchor(&attempt->facts) - v[JOB_SUBMIT];

	return may_be_same_submit && gap > -NEAR_MICROS && gap < LONGEST_LIFE;
}

static int placing_order(const void *left, const void *right)
{
	const struct ranked_record *a = left;
	const struct ranked_record *b = right;
	int order = COMPARE(is_known(b->facts->numbers[JOB_START]),
			    is_known(a->facts->numbers[JOB_START]));

	if (!order)
		order = COMPARE(b->cluster.len > 0, a->cluster.len > 0);
	if (!order)
		order = COMPARE(state_may_run_again(a->facts->state),
				state_may_run_again(b->facts->state));
	if (!order)
		order = ranked_record_compare(a, b);
	return order ? order : COMPARE(anchor(a->facts), anchor(b->facts));
}

static void place_timed(struct attempts *attempts, const struct ranked_record *record)
{
	struct attempt *best = NULL;
	int64_t best_distance = 0;
	int most = 0;

	vec_each(attempt, attempts) {
		int score = likeness(*attempt, record);
		int64_t distance = llabs(anchor(&(*attempt)->facts) - anchor(record->facts));

		if (score > most || (score && score == most && distance < best_distance)) {
			best = *attempt;
			best_distance = distance;
			most = score;
		}
	}
	if (best)
		cast(best, record);
	else
		vec_push(attempts, attempt_new(record));
}

static int attempt_order(const void *left, const void *right)
{
	const struct attempt *a = *(struct attempt *const *)left;
	const struct attempt *b = *(struct attempt *const *)right;
	int order = COMPARE(anchor(&a->facts), anchor(&b->facts));

	/* A job that is requeued is submitted anew in the second that its attempt ends. */
	if (!order)
		order = COMPARE(state_may_run_again(b->facts.state),
				state_may_run_again(a->facts.state));
	return order ? order : ranked_record_compare(a->records.at, b->records.at);
}

/*
 * Whether a job that one dump shows unfinished was requeued before the next. Slurm then gives it a
 * new submit time, and sacct without -D hides how the first attempt ended.
 */
static bool was_requeued_unseen(const struct job_facts *last, const struct job_facts *next)
{
	const int64_t *n = last->numbers;
	int64_t wait = UNSEEN_REQUEUE;

	if (!last->state || state_is_finished(last->state) ||
	    !is_known(next->numbers[JOB_SUBMIT]) || !is_known(anchor(last)) ||
	    !may_be_equal(last->texts[JOB_NAME], next->texts[JOB_NAME]))
		return false;
	/* The day is for a limit that was raised, and for time spent suspended. */
	if (is_known(n[JOB_START]) && n[JOB_TIME_LIMIT] > 0)
		wait = (MIN(n[JOB_TIME_LIMIT], LONGEST_LIFE / MICROS) + DAY) * MICROS;
	return next->numbers[JOB_SUBMIT] > anchor(last) &&
	       next->numbers[JOB_SUBMIT] - anchor(last) < wait;
}

static bool continues(const struct life *life, const struct attempt *next)
{
	const struct attempt *last = *vec_last(&life->attempts);
	int64_t submit = next->facts.numbers[JOB_SUBMIT];

	if (!may_be_equal(life->job->cluster, next->cluster) ||
	    !may_be_same_user(&last->facts, &next->facts))
		return false;
	vec_each(attempt, &life->attempts)
		if (is_known(submit) && is_known((*attempt)->facts.numbers[JOB_SUBMIT]) &&
		    submit < (*attempt)->facts.numbers[JOB_SUBMIT] + NEAR_MICROS)
			return true;
	if (next->submitted)
		return false;
	if (last->requeued || state_may_run_again(last->facts.state) ||
	    was_requeued_unseen(&last->facts, &next->facts))
		return true;
	if (is_known(submit))
		return submit <= life->job->first_time;
	return anchor(&next->facts) - life->last_time <
	       (state_is_finished(last->facts.state) ? REVIVAL : LONG_GAP);
}

static void note_time(struct life *life, int64_t time)
{
	time_span_add(&life->job->first_time, &life->last_time, time);
}

static struct life *begin_life(struct lives *lives, const void *memory)
{
	vec_push(lives, (struct life){ .job = job_new(memory), .last_time = TIME_NONE });
	return vec_last(lives);
}

static void add_attempt(struct life *life, struct attempt *attempt)
{
	struct job_facts *last = life->attempts.len ? &(*vec_last(&life->attempts))->facts : NULL;

	if (last && was_requeued_unseen(last, &attempt->facts)) {
		last->state = STATE_REQUEUED;
		last->numbers[JOB_END] = attempt->facts.numbers[JOB_SUBMIT];
		last->numbers[JOB_ELAPSED] = JOB_UNKNOWN;
	}
	vec_push(&life->attempts, attempt);
	if (!life->job->cluster.len)
		life->job->cluster = attempt->cluster;
	for (int i = JOB_SUBMIT; i <= JOB_END; i++)
		note_time(life, attempt->facts.numbers[i]);
}

static void chain(struct lives *lives, struct attempt *attempt, const void *memory)
{
	size_t i = lives->len;

	while (i && !continues(&lives->at[i - 1], attempt))
		i--;
	add_attempt(i ? &lives->at[i - 1] : begin_life(lives, memory), attempt);
}

/* A record with no times, such as sacct's default, is about the newest job that it could be. */
static void place_untimed(struct lives *lives, const struct ranked_record *record,
			  const void *memory)
{
	enum job_state state = record->facts->state;
	size_t i = lives->len;

	while (i &&
	       !(may_be_equal(lives->at[i - 1].job->cluster, record->cluster) &&
		 may_be_same_user(&(*vec_last(&lives->at[i - 1].attempts))->facts, record->facts)))
		i--;
	if (!i) {
		add_attempt(begin_life(lives, memory), attempt_new(record));
		return;
	}

	struct attempts *attempts = &lives->at[i - 1].attempts;
	struct attempt *best = *vec_last(attempts);

	if (state_may_run_again(state) && state_is_finished(best->facts.state) &&
	    best->facts.state != state) {
		best = NULL;
		vec_each(attempt, attempts)
			if ((*attempt)->facts.state == state ||
			    (!best && attempt != vec_last(attempts) &&
			     is_known(anchor(&(*attempt)->facts))))
				best = *attempt;
	}
	if (best) {
		cast(best, record);
		return;
	}
	vec_push(attempts, NULL);
	memmove(attempts->at + 1, attempts->at, (attempts->len - 1) * sizeof(struct attempt *));
	attempts->at[0] = attempt_new(record);
}

static bool is_outside(const struct life *life, const struct claim *claim)
{
	const struct attempts *attempts = &life->attempts;

	if (claim->time == TIME_NONE || life->last_time == TIME_NONE ||
	    claim->kind == CLAIM_OUTPUT || claim->kind == CLAIM_COUNTERS)
		return false;
	/* Anyone may ask to kill a job that is long gone. */
	if (claim->kind == CLAIM_KILL_ASKED || claim->kind == CLAIM_KILL_REFUSED)
		return false;
	if (attempts->len && claim->time > life->last_time &&
	    !state_is_finished((*vec_last(attempts))->facts.state))
		return false;
	return claim->time < life->job->first_time - LONG_GAP ||
	       claim->time > life->last_time + LONG_GAP;
}

static bool has_event_at(const struct life *life, const struct claim *claim)
{
	enum job_number event = claim->kind == CLAIM_SUBMITTED ? JOB_SUBMIT
				: claim->kind == CLAIM_STARTED ? JOB_START
							       : JOB_END;

	if (claim->kind <= CLAIM_MENTION)
		return false;
	vec_each(attempt, &life->attempts)
		if (is_near((*attempt)->facts.numbers[event], claim->time))
			return true;
	return false;
}

/* Whether a record of the job came from an input with this cluster name, which may be empty. */
static bool is_heard_in(const struct life *life, struct slice cluster)
{
	vec_each(attempt, &life->attempts)
		vec_each(record, &(*attempt)->records)
			if (slice_eq(record->cluster, cluster))
				return true;
	return false;
}

static bool is_over(const struct life *life, int64_t time)
{
	return life->attempts.len && state_is_finished((*vec_last(&life->attempts))->facts.state) &&
	       time > life->last_time + CLOCK_SLACK;
}

/*
 * Whether the claim belongs to the earlier job, although a later one had begun. A job of another
 * cluster may begin with the same id at any time.
 */
static bool keeps(const struct life *earlier, const struct life *later, const struct claim *claim)
{
	if (claim->time == TIME_NONE)
		return false;
	if (has_event_at(earlier, claim) != has_event_at(later, claim))
		return has_event_at(earlier, claim);
	if (is_over(earlier, claim->time))
		return false;
	return is_over(later, claim->time) ? earlier->last_time > later->last_time
					   : is_heard_in(earlier, claim->cluster) &&
						     !is_heard_in(later, claim->cluster);
}

static struct life *likelier(struct life *a, struct life *b, const struct claim *claim)
{
	struct life *earlier = a->job->first_time <= b->job->first_time ? a : b;
	struct life *later = earlier == a ? b : a;

	return keeps(earlier, later, claim) ? earlier : later;
}

/*
 * The job that a claim belongs to: as a rule the latest that had begun by its time, or else the
 * earliest.
 */
static struct life *life_of(struct lives *lives, const struct claim *claim)
{
	int64_t time = claim->time == TIME_NONE ? INT64_MAX : claim->time + CLOCK_SLACK;
	struct life *begun = NULL;
	struct life *ahead = NULL;

	vec_each(life, lives) {
		int64_t first = life->job->first_time;

		if (!may_be_equal(life->job->cluster, claim->cluster) || is_outside(life, claim))
			continue;
		if (first <= time)
			begun = begun ? likelier(begun, life, claim) : life;
		else if (!ahead || first < ahead->job->first_time)
			ahead = life;
	}
	return begun ? begun : ahead;
}

/* What follows an attempt's end is still about it, until the next one starts. */
static uint32_t attempt_of(const struct life *life, const struct claim *claim)
{
	size_t n = life->attempts.len;

	if (claim->time != TIME_NONE && claim->kind != CLAIM_OUTPUT &&
	    claim->kind != CLAIM_COUNTERS)
		while (n > 1 && anchor(&life->attempts.at[n - 1]->facts) > claim->time)
			n--;
	return n ? (uint32_t)n - 1 : 0;
}

static void place_claim(struct lives *lives, struct job_claim *held, const void *memory)
{
	const struct claim *claim = &held->claim;
	struct life *life = life_of(lives, claim);

	life = life ? life : begin_life(lives, memory);
	if (!life->job->cluster.len)
		life->job->cluster = claim->cluster;
	if (!life->attempts.len && claim->kind != CLAIM_OUTPUT && claim->kind != CLAIM_COUNTERS)
		note_time(life, claim->time);
	held->attempt = attempt_of(life, claim);
	vec_push(&life->job->claims, *held);
}

int job_claim_compare(const void *left, const void *right)
{
	const struct job_claim *a = left;
	const struct job_claim *b = right;
	int order = COMPARE((uint64_t)a->claim.time, (uint64_t)b->claim.time); /* TIME_NONE last */

	if (!order)
		order = COMPARE(a->claim.kind, b->claim.kind);
	if (!order && a->claim.kind != CLAIM_OUTPUT)
		order = slice_compare(a->bytes, b->bytes);
	return order ? order : COMPARE(a->line, b->line);
}

static struct job *finish(struct life *life)
{
	struct job *job = life->job;

	vec_each(attempt, &life->attempts) {
		vec_each(record, &(*attempt)->records) {
			if (!record->claim)
				continue;
			record->claim->attempt = (uint32_t)job->attempts.len;
			vec_push(&job->claims, *record->claim);
		}
		vec_push(&job->attempts, (*attempt)->facts);
		vec_release(&(*attempt)->records);
		free(*attempt);
	}
	vec_release(&life->attempts);
	vec_sort(&job->claims, job_claim_compare);
	job_settle(job);
	return job;
}

static int job_order(const void *left, const void *right)
{
	const struct job *a = *(struct job *const *)left;
	const struct job *b = *(struct job *const *)right;
	int order = COMPARE(a->first_time, b->first_time);

	if (!order)
		order = slice_compare(a->cluster, b->cluster);
	return order ? order : slice_compare(a->facts.texts[JOB_USER], b->facts.texts[JOB_USER]);
}

void claims_to_jobs(struct claims *claims, struct claim_memory *memory, struct jobs *out)
{
	AUTO_FREE struct ranked_records records = { 0 };
	AUTO_FREE struct attempts attempts = { 0 };
	AUTO_FREE struct lives lives = { 0 };

	vec_sort(claims, job_claim_compare);
	if (undo_zone_shifts(claims, &memory->arena))
		vec_sort(claims, job_claim_compare);
	vec_each(held, claims)
		if (held->claim.kind == CLAIM_RECORD)
			vec_push(&records,
				 (struct ranked_record){ held->claim.facts, held->claim.rank,
							 held->claim.cluster, held });
	replay_events(claims, &memory->arena, &records);
	vec_sort(&records, placing_order);
	vec_each(record, &records)
		if (is_known(anchor(record->facts)))
			place_timed(&attempts, record);
	vec_sort(&attempts, attempt_order);
	vec_each(attempt, &attempts)
		chain(&lives, *attempt, memory);
	vec_each(record, &records)
		if (!is_known(anchor(record->facts)) && record->claim)
			place_untimed(&lives, record, memory);
	vec_each(held, claims)
		if (held->claim.kind != CLAIM_RECORD)
			place_claim(&lives, held, memory);
	vec_each(life, &lives)
		vec_push(out, finish(life));
	vec_sort(out, job_order);
}
