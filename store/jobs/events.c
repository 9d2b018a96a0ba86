/*
 * Replays a log's events into attempts, for jobs that have no record and attempts that records
 * hide.
 */
#include <signal.h>

#include "formats/jobs/mentions/event_messages.h"
#include "jobs/assemble.h"

/* A job that ends this long after it was told to did not end because of that. */
#define KILL_WAIT ((int64_t)10 * MINUTE * MICROS)

/* How things stood before a request to kill, in case it is refused. */
struct undo {
	int64_t asked; /* when; 0 if there is nothing to undo */
	struct job_facts *now, facts;
	bool only_asked;
};

struct replay {
	struct arena *arena;
	struct ranked_records *records;
	struct slice cluster;
	struct job_facts *now; /* of the last record, or NULL */
	bool only_asked;       /* its end is that of a request to kill it */
	struct undo undo;
};

static void begin(struct replay *r)
{
	r->now = arena_alloc(r->arena, sizeof(*r->now));
	*r->now = no_job_facts;
	r->only_asked = false;
	vec_push(r->records, (struct ranked_record){ r->now, RANK_LOG, r->cluster });
}

static void learn(struct job_facts *facts, const struct job_facts *from)
{
	for (int i = 0; i < JOB_TEXTS; i++)
		if (!facts->texts[i].len)
			facts->texts[i] = from->texts[i];
	for (int i = 0; i < JOB_NUMBERS; i++)
		if (!is_known(facts->numbers[i]))
			facts->numbers[i] = from->numbers[i];
}

static void reopen(struct replay *r)
{
	int64_t *n = r->now->numbers;

	n[JOB_END] = n[JOB_CANCELLED_BY] = JOB_UNKNOWN;
	r->now->texts[JOB_REASON] = S("");
	r->now->state = is_known(n[JOB_START])    ? STATE_RUNNING
			: is_known(n[JOB_SUBMIT]) ? STATE_PENDING
						  : STATE_UNKNOWN;
	r->only_asked = false;
}

/* The line that reports a submission is written last, so a job may start or end just before it. */
static void on_submitted(struct replay *r, int64_t time)
{
	const int64_t *n = r->now ? r->now->numbers : NULL;

	if (!n ||
	    !(is_known(n[JOB_SUBMIT]) ? is_near(n[JOB_SUBMIT], time)
				      : is_near(n[JOB_START], time) || is_near(n[JOB_END], time)))
		begin(r);
	n = r->now->numbers;
	if (!is_known(n[JOB_SUBMIT]))
		r->now->numbers[JOB_SUBMIT] = is_known(n[JOB_START]) ? n[JOB_START] : time;
	if (!r->now->state)
		r->now->state = STATE_PENDING;
	vec_last(r->records)->submitted = true;
}

static void on_started(struct replay *r, int64_t time)
{
	if (r->now && r->only_asked && !is_known(r->now->numbers[JOB_START]))
		reopen(r);

	const int64_t *n = r->now ? r->now->numbers : NULL;

	if (n && is_near(n[JOB_START], time))
		return;
	if (!n || is_known(n[JOB_START]) || is_known(n[JOB_END]))
		begin(r);
	r->now->numbers[JOB_START] = time;
	r->now->state = STATE_RUNNING;
}

/* Whether an end at this time belongs to an attempt of which the log has said nothing yet. */
static bool is_new_attempt(const struct replay *r, int64_t time)
{
	if (!r->now)
		return true;

	int64_t end = r->now->numbers[JOB_END];

	return is_known(end) && !r->only_asked &&
	       time - end >
		       (vec_last(r->records)->requeued ? KILL_WAIT : (int64_t)30 * DAY * MICROS);
}

static void on_kill_asked(struct replay *r, const struct claim *claim)
{
	bool waiting_again = r->now && vec_last(r->records)->requeued;

	r->undo = (struct undo){ claim->time, r->now, r->now ? *r->now : no_job_facts,
				 r->only_asked };
	if (waiting_again || is_new_attempt(r, claim->time))
		begin(r);
	if (waiting_again)
		r->now->numbers[JOB_SUBMIT] = r->undo.facts.numbers[JOB_END];
	if (is_known(r->now->numbers[JOB_END]) && !r->only_asked)
		return;
	r->now->state = STATE_CANCELLED;
	r->now->numbers[JOB_END] = claim->time;
	r->now->numbers[JOB_CANCELLED_BY] = claim->facts->numbers[JOB_CANCELLED_BY];
	r->only_asked = true;
}

static void on_kill_refused(struct replay *r, int64_t time)
{
	if (!r->undo.asked || !r->only_asked || !is_near(r->undo.asked, time))
		return;
	if (r->now != r->undo.now)
		r->records->len--;
	r->now = r->undo.now;
	if (r->now)
		*r->now = r->undo.facts;
	r->only_asked = r->undo.only_asked;
	r->undo.asked = 0;
}

/* Slurm says that no node suits a job both when it rejects one and while one waits. */
static bool on_unrunnable(struct replay *r, int64_t time)
{
	if (!is_new_attempt(r, time))
		return false;
	begin(r);
	r->now->state = STATE_FAILED;
	r->now->numbers[JOB_END] = time;
	return true;
}

/* A job was kept after all if it is then accepted, starts, or is found unrunnable again. */
static void doubt_rejection(struct replay *r, const struct claim *claim)
{
	if (!r->now || !is_unrunnable(r->now))
		return;

	bool at_once = is_near(r->now->numbers[JOB_END], claim->time);

	if (claim->kind == CLAIM_SUBMITTED
		    ? at_once
		    : claim->kind == CLAIM_STARTED || (is_unrunnable(claim->facts) && !at_once))
		reopen(r);
}

/* An exit status is the least telling outcome: a job that is killed has one too. */
static bool tells_more(enum job_state next, enum job_state old)
{
	if (!state_is_finished(old))
		return true;
	if (old == STATE_COMPLETED || old == STATE_FAILED)
		return next != STATE_COMPLETED && state_is_finished(next);
	if (old == STATE_CANCELLED || old == STATE_REQUEUED)
		return state_is_finished(next) && next != STATE_COMPLETED && next != STATE_FAILED &&
		       next != STATE_CANCELLED;
	return false;
}

/* Returns whether the line's facts belong to the attempt. */
static bool on_ended(struct replay *r, const struct claim *claim)
{
	if (is_unrunnable(claim->facts))
		return on_unrunnable(r, claim->time);
	if (is_new_attempt(r, claim->time))
		begin(r);
	if (vec_last(r->records)->requeued && !state_may_run_again(claim->facts->state))
		return false; /* the old attempt's script reports how it was killed */

	/* The controller logs no exit code for a job that it has cancelled: that was a signal. */
	bool exited = is_known(claim->facts->numbers[JOB_EXIT_CODE]) &&
		      claim->facts->state != STATE_CANCELLED;

	if (r->only_asked && (exited || claim->time - r->now->numbers[JOB_END] > KILL_WAIT))
		reopen(r);
	if (r->now->state == STATE_PENDING &&
	    slice_eq(claim->facts->texts[JOB_REASON], S(REASON_NO_PARTITION)))
		r->now->state = STATE_CANCELLED;
	else if (tells_more(claim->facts->state, r->now->state))
		r->now->state = claim->facts->state;
	if (!is_known(r->now->numbers[JOB_END]))
		r->now->numbers[JOB_END] = claim->time;
	r->only_asked = false;
	return true;
}

static void on_requeued(struct replay *r, const struct claim *claim)
{
	/* `Requeuing` comes once the nodes are clean, which can take long. */
	bool repeats =
		r->now && vec_last(r->records)->requeued && is_known(r->now->numbers[JOB_START]);

	if (!repeats && is_new_attempt(r, claim->time))
		begin(r);
	if (state_may_run_again(claim->facts->state) && r->now->state != STATE_NODE_FAIL &&
	    (claim->facts->state != STATE_REQUEUED || !state_may_run_again(r->now->state)))
		r->now->state = claim->facts->state;
	else if (!state_may_run_again(r->now->state))
		r->now->state = STATE_REQUEUED;
	if (!is_known(r->now->numbers[JOB_END]) || r->only_asked)
		r->now->numbers[JOB_END] = claim->time;
	r->only_asked = false;
	vec_last(r->records)->requeued = true;
}

static void apply(struct replay *r, const struct claim *claim)
{
	bool informs = true;

	doubt_rejection(r, claim);
	switch (claim->kind) {
	case CLAIM_SUBMITTED:
		on_submitted(r, claim->time);
		break;
	case CLAIM_STARTED:
		if (is_known(claim->facts->numbers[JOB_SUBMIT]))
			on_submitted(r, claim->time);
		on_started(r, claim->time);
		break;
	case CLAIM_KILL_ASKED:
		on_kill_asked(r, claim);
		return;
	case CLAIM_KILL_REFUSED:
		on_kill_refused(r, claim->time);
		return;
	case CLAIM_ENDED:
		informs = on_ended(r, claim);
		break;
	case CLAIM_REQUEUED:
		on_requeued(r, claim);
		break;
	default:
		informs = r->now && !is_new_attempt(r, claim->time);
	}
	if (!informs)
		return;

	struct job_facts told = *claim->facts;

	/*
	 * A node's clock may be off, so job_settle() takes these only where nothing else tells
	 * them.
	 */
	if (is_launch(claim)) {
		told.numbers[JOB_START] = JOB_UNKNOWN;
		told.texts[JOB_NODES] = S("");
	}
	learn(r->now, &told);
	/*
	 * The controller ends a job that its node has lost with the status 1, and logs that as
	 * SIGHUP.
	 */
	if (r->now->texts[JOB_FAILED_NODE].len && r->now->numbers[JOB_SIGNAL] == SIGHUP)
		r->now->numbers[JOB_SIGNAL] = JOB_UNKNOWN;
}

static bool is_event(const struct claim *claim)
{
	return claim->kind >= CLAIM_MENTION && claim->time != TIME_NONE;
}

void replay_events(const struct claims *claims, struct arena *arena, struct ranked_records *records)
{
	AUTO_FREE VEC(struct replay) clusters = { 0 };

	vec_each(held, claims) {
		bool seen = !is_event(&held->claim);

		vec_each(r, &clusters)
			seen |= slice_eq(r->cluster, held->claim.cluster);
		if (!seen)
			vec_push(&clusters, (struct replay){ arena, records, held->claim.cluster });
	}
	vec_each(r, &clusters)
		vec_each(held, claims)
			if (is_event(&held->claim) && slice_eq(r->cluster, held->claim.cluster))
				apply(r, &held->claim);
}
