/* The table of rules, and those that only put the scheduler's decision into words. */
#include "base/mtime_inputs.h"
#include "jobs/why/inquiry.h"
#include "jobs/why/phrases.h"
#include "jobs/zone_advice.h"

#include <inttypes.h>

enum {
	LAUNCH_IO_SIGNAL = 53, /* the low bits of Slurm's code for "could not connect IO" */
	LAUNCH_S = 60,         /* a launch that fails ends the job within this */
	KILL_S = 300,          /* and so does a request to kill it */
	OUTPUT_LINES = 300,
	GLANCE_LINES = 30, /* of a completed job's output, where no record tells of its steps */
};

static bool reason_is(const struct inquiry *q, const char *reason)
{
	return slice_starts(q->facts->texts[JOB_REASON], slice_of(reason));
}

/* LSF's and PBS's words for how a job ended. */
static bool reason_is_outcome(const struct inquiry *q)
{
	return reason_is(q, "TERM_") || reason_is(q, "JOB_EXEC_");
}

static bool rule_time_limit(struct inquiry *q)
{
	int64_t limit = q->numbers[JOB_TIME_LIMIT];

	cite_pattern(q, PATTERN_TIME_LIMIT);
	if (reason_is(q, "TERM_CPULIMIT") || reason_is(q, "TERM_WINDOW") ||
	    slice_ends(q->facts->texts[JOB_REASON], S("_CPUT")))
		return false;
	blame(q, "it reached its time limit");
	return limit <= 0 || blame(q, " of %s", human_duration((uint64_t)limit).text);
}

static bool rule_deadline(struct inquiry *q)
{
	cite_pattern(q, PATTERN_DEADLINE);
	return blame(q, "it could not finish before its deadline");
}

static bool rule_preempted(struct inquiry *q)
{
	if (q->state != STATE_PREEMPTED && !first_clue(&q->logs, PATTERN_PREEMPTED))
		return false;
	cite_pattern(q, PATTERN_PREEMPTED);
	return blame(q, "it was preempted to make room for another job");
}

static bool rule_dependency(struct inquiry *q)
{
	struct slice needed = q->facts->texts[JOB_DEPENDENCY];

	if (attempt_ran(q->facts) ||
	    !(cite_pattern(q, PATTERN_DEPENDENCY) || reason_is(q, "DependencyNeverSatisfied") ||
	      (q->state == STATE_CANCELLED &&
	       slice_find(q->facts->texts[JOB_REASON], S("of dependency")))))
		return false;
	return blame(q, "its dependency %.*s%scan never be satisfied", BRIEF(needed),
		     needed.len ? " " : "");
}

static bool rule_bad_output(struct inquiry *q)
{
	struct clue *clue = first_clue(&q->logs, PATTERN_BAD_OUTPUT);
	struct slice path = q->facts->texts[JOB_STDOUT];

	if (clue && is_near_end(q, clue->time, LAUNCH_S)) {
		cite(q, clue);
		return blame(q, "its output file could not be opened: %.*s",
			     BRIEF(slice_between(slice_end(clue->mark), slice_end(clue->text))));
	}
	if (q->numbers[JOB_SIGNAL] != LAUNCH_IO_SIGNAL)
		return false;
	note(q, "Slurm records signal 53 when it cannot set up a job's input and output.");
	return blame(q, "probably its output file %.*s%scould not be opened", BRIEF(path),
		     path.len ? " " : "");
}

static bool rule_launch_failure(struct inquiry *q)
{
	struct clue *clue = last_clue(&q->logs, PATTERN_LAUNCH_FAILURE);

	if (!(clue && is_near_end(q, clue->time, LAUNCH_S)) &&
	    !(reason_is(q, "JobLaunchFailure") && !signal_phrase(q->numbers[JOB_SIGNAL])))
		return false;
	cite_pattern(q, PATTERN_LAUNCH_FAILURE);
	return blame(q, "it could not be launched on its nodes");
}

static bool rule_rejected(struct inquiry *q)
{
	int64_t submit = q->numbers[JOB_SUBMIT];
	bool at_once = is_near_end(q, submit, 1);

	if (attempt_ran(q->facts))
		return false;
	if (cite_pattern(q, PATTERN_REJECTED) || reason_is(q, "BadConstraints"))
		return blame(q, "it was rejected%s, as no node satisfies its request",
			     at_once ? " at submission" : "");
	/* Without a count of nodes, the record may just lack the column that lists them. */
	return at_once && submit != JOB_UNKNOWN && q->numbers[JOB_END] != JOB_UNKNOWN &&
	       q->numbers[JOB_EXIT_CODE] == 1 && !q->job->steps.len &&
	       q->numbers[JOB_NODE_COUNT] != JOB_UNKNOWN &&
	       blame(q,
		     "probably it was rejected at submission, as it ended at once with no nodes");
}

static void blame_canceller(struct inquiry *q, int64_t uid)
{
	const struct clue *launch = first_clue(&q->logs, PATTERN_OWNER);
	struct slice user = q->facts->texts[JOB_USER];
	int64_t owner = q->numbers[JOB_UID];
	uint64_t logged;

	if (owner == JOB_UNKNOWN && launch && number_after(launch->text, " for UID ", &logged))
		owner = (int64_t)logged;
	if (!uid)
		blame(q, " by root (uid 0)");
	else if (uid == owner)
		blame(q, " by its own user (%.*s%suid %" PRId64 ")", BRIEF(user),
		      user.len ? ", " : "", uid);
	else
		blame(q, " by uid %" PRId64 "%s", uid,
		      owner == JOB_UNKNOWN ? "" : " (not its own user)");
}

static bool rule_cancelled(struct inquiry *q)
{
	struct clue *request = last_clue(&q->logs, PATTERN_KILL_REQUEST);
	struct slice requestor = word_after(q->facts->texts[JOB_REASON], "requestor=");
	int64_t uid = q->numbers[JOB_CANCELLED_BY];
	uint64_t asker;

	if (uid == JOB_UNKNOWN && request && is_near_end(q, request->time, KILL_S) &&
	    number_after(request->text, " uid ", &asker))
		uid = (int64_t)asker;

	cite(q, request);
	cite_pattern(q, PATTERN_CANCELLED);
	if (uid == JOB_UNKNOWN && reason_is_outcome(q))
		return false;
	blame(q, "it was cancelled");
	if (uid != JOB_UNKNOWN)
		blame_canceller(q, uid);
	else if (requestor.len)
		blame(q, " by %.*s", BRIEF(requestor));
	else
		note(q, "Who cancelled it is not recorded; the scheduler may have done so itself.");
	if (attempt_ran(q->facts))
		return true;
	if (cite_pattern(q, PATTERN_HELD) || reason_is(q, "JobHeld"))
		return blame(q, " while it was held");
	return q->numbers[JOB_SUBMIT] == JOB_UNKNOWN || blame(q, " while it was pending");
}

static bool rule_requeued(struct inquiry *q)
{
	cite_pattern(q, PATTERN_REQUEUE_REQUEST);
	cite_pattern(q, PATTERN_REQUEUED);
	if (reason_is_outcome(q) || reason_is(q, "migrating") || reason_is(q, "rescheduling"))
		return false;
	if (first_clue(&q->logs, PATTERN_REQUEUE_REQUEST))
		return blame(q, "it was requeued on request, as by scontrol requeue");
	return blame(q, "it was requeued, for a reason that is not recorded");
}

/* Slurm's reasons that only repeat the outcome are left to the later rules. */
static bool rule_reason(struct inquiry *q)
{
	struct slice reason = q->facts->texts[JOB_REASON];
	const char *words = reason_phrase(reason);

	if (!reason.len || reason_is(q, "None") || reason_is(q, "NonZeroExitCode") ||
	    reason_is(q, "RaisedSignal") || reason_is(q, "JobLaunchFailure") ||
	    reason_is(q, "TERM_UNKNOWN") || reason_is(q, "TERM_OTHER") ||
	    slice_ends(reason, S(" by a signal")))
		return false;
	/* What it once waited for says nothing of its end. */
	if (q->state != STATE_PENDING && words && !reason_is_outcome(q))
		return false;
	if (words)
		return blame(q, "%s (%.*s)", words, BRIEF(reason));
	return blame(q, "the scheduler gives the reason \"%.*s\"", BRIEF(reason));
}

static bool rule_held(struct inquiry *q)
{
	return cite_pattern(q, PATTERN_HELD) && blame(q, "it was submitted held");
}

#define IN(state) (1U << STATE_##state)
#define BAD_ENDS (~0U << STATE_REQUEUED & ~IN(COMPLETED) & ~IN(RESIZING))

/* The first rule that is for the attempt's state and applies gives the cause. */
static const struct {
	unsigned states;
	rule *apply;
	enum cause cause;
	bool shallow; /* it may only say how the job ended */
} rules[] = {
	{ IN(TIMEOUT), rule_time_limit, CAUSE_TIME_LIMIT },
	{ IN(DEADLINE), rule_deadline, CAUSE_TIME_LIMIT },
	{ IN(OUT_OF_MEMORY) | IN(FAILED) | IN(CANCELLED), rule_memory, CAUSE_MEMORY },
	{ IN(NODE_FAIL) | IN(BOOT_FAIL) | IN(REQUEUED) | IN(FAILED) | IN(CANCELLED),
	  rule_node_failure, CAUSE_NODE_FAILURE, true },
	{ IN(PREEMPTED) | IN(REQUEUED) | IN(CANCELLED), rule_preempted, CAUSE_PREEMPTED },
	{ IN(CANCELLED) | IN(PENDING), rule_dependency, CAUSE_DEPENDENCY },
	{ IN(CANCELLED), rule_cancelled, CAUSE_CANCELLED },
	{ IN(FAILED), rule_bad_output, CAUSE_LAUNCH },
	{ IN(FAILED) | IN(REQUEUED), rule_launch_failure, CAUSE_LAUNCH },
	{ IN(FAILED), rule_rejected, CAUSE_REJECTED },
	{ IN(REQUEUED), rule_requeued, CAUSE_CANCELLED },
	{ IN(FAILED), rule_node_fault },
	{ BAD_ENDS | IN(PENDING), rule_reason },
	{ IN(FAILED) | IN(SPECIAL_EXIT), rule_signal, CAUSE_CRASH, true },
	{ IN(FAILED) | IN(SPECIAL_EXIT), rule_exit_code, CAUSE_UNKNOWN, true },
	{ IN(COMPLETED) | IN(RUNNING), rule_failed_step },
	{ IN(PENDING), rule_held },
};

/* Where no record or event gives a state. */
static enum job_state state_suggested(const struct clues *clues)
{
	static const struct {
		enum log_pattern pattern;
		enum job_state state;
	} hints[] = {
		{ PATTERN_TIME_LIMIT, STATE_TIMEOUT },  { PATTERN_OVER_MEMORY, STATE_FAILED },
		{ PATTERN_NODE_MEMORY, STATE_FAILED },  { PATTERN_NODE_FAILURE, STATE_NODE_FAIL },
		{ PATTERN_PREEMPTED, STATE_PREEMPTED }, { PATTERN_DEPENDENCY, STATE_CANCELLED },
		{ PATTERN_CANCELLED, STATE_CANCELLED }, { PATTERN_BAD_OUTPUT, STATE_FAILED },
		{ PATTERN_REJECTED, STATE_FAILED },
	};

	for (size_t i = 0; i < COUNT_OF(hints); i++) {
		const struct clue *clue = first_clue(clues, hints[i].pattern);

		if (clue && !clue->private)
			return hints[i].state;
	}
	return STATE_UNKNOWN;
}

/* Whether a cited line is an error of the program's, or a fault of a node's. */
static bool cites_fault(const struct verdict *v)
{
	vec_each(cited, &v->cited)
		if ((*cited)->pattern ? (*cited)->pattern >= PATTERN_GPU_SYMPTOM &&
						(*cited)->pattern != PATTERN_NOT_RESPONDING
				      : (*cited)->level >= LEVEL_ERROR)
			return true;
	return false;
}

/* What a state says of the cause by itself. */
static enum cause cause_of_state(enum job_state state)
{
	static const enum cause causes[STATE_COUNT] = {
		[STATE_PENDING] = CAUSE_PENDING,     [STATE_CONFIGURING] = CAUSE_RUNNING,
		[STATE_RUNNING] = CAUSE_RUNNING,     [STATE_SUSPENDED] = CAUSE_RUNNING,
		[STATE_COMPLETING] = CAUSE_RUNNING,  [STATE_RESIZING] = CAUSE_NONE,
		[STATE_COMPLETED] = CAUSE_NONE,      [STATE_REVOKED] = CAUSE_CANCELLED,
		[STATE_PREEMPTED] = CAUSE_PREEMPTED, [STATE_DEADLINE] = CAUSE_TIME_LIMIT,
		[STATE_TIMEOUT] = CAUSE_TIME_LIMIT,  [STATE_OUT_OF_MEMORY] = CAUSE_MEMORY,
	};

	return causes[state];
}

static void judge(struct inquiry *q)
{
	struct buf *cause = &q->verdict->words;

	if (!q->state)
		q->state = state_suggested(&q->logs);
	if (!q->state && (q->state = state_suggested(&q->output)))
		blame(q, "going by its own output, ");
	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		if (rules[i].states >> q->state & 1 && rules[i].apply(q)) {
			if (rules[i].cause)
				q->verdict->root.cause = rules[i].cause;
			q->verdict->unexplained = rules[i].shallow && !cites_fault(q->verdict);
			return;
		}
	}
	if (q->state && !(BAD_ENDS >> q->state & 1))
		return;
	buf_set(cause, S("unknown"));
	if (q->output.len)
		cite_last_words(q);
	if (!q->state && q->logs.len)
		cite(q, *vec_last(&q->logs));
	q->verdict->unexplained = q->state && !cites_fault(q->verdict);
}

/* The scheduler's own word on the outcome, where the rule has cited none. */
static int cite_outcome(struct inquiry *q, struct error *err)
{
	struct clue *record;

	if (q->step) {
		TRY(evidence_from_record(q->evidence, q->job, q->attempt, q->step, &record, err));
		cite(q, record);
	}
	vec_each(cited, &q->verdict->cited)
		if ((*cited)->origin == FROM_LOG)
			return 0;
	vec_each(clue, &q->logs)
		if ((*clue)->tells_end && !(*clue)->private && cite(q, *clue))
			return 0;
	TRY(evidence_from_record(q->evidence, q->job, q->attempt, NULL, &record, err));
	if (!cite(q, record) && q->logs.len)
		cite(q, *vec_last(&q->logs));
	return 0;
}

static bool has_failed_step(const struct inquiry *q)
{
	vec_each(step, &q->job->steps)
		if (step->attempt == q->attempt && step->facts.state > STATE_COMPLETED)
			return true;
	return false;
}

static bool has_output(const struct job *job)
{
	vec_each(held, &job->claims)
		if (held->claim.kind == CLAIM_OUTPUT)
			return true;
	return false;
}

static int gather(struct inquiry *q, struct error *err)
{
	bool is_last = q->attempt + 1 >= q->job->attempts.len;
	bool clean = q->state == STATE_COMPLETED && !has_failed_step(q);

	TRY(evidence_from_logs(q->evidence, q->job, q->attempt, clean, &q->logs, err));
	/* Each attempt writes over the output of the one before. */
	if (is_last && (!clean || !q->job->steps.len))
		TRY(evidence_from_output(q->evidence, q->job, clean ? GLANCE_LINES : OUTPUT_LINES,
					 &q->output, err));
	if (q->verdict->is_brief && q->state != STATE_FAILED && q->state != STATE_NODE_FAIL)
		return 0;
	return evidence_from_nodes(q->evidence, q->job, q->facts, &q->nodes, err);
}

/* The scheduler's log may have come from an account that is not known as the site's. */
static void note_hearsay(struct inquiry *q)
{
	vec_each(held, &q->job->claims) {
		if (held->weight != WEIGHT_HEARSAY)
			continue;
		note(q, "Lines about it in users' files do not count here; see ingest --trust.");
		return;
	}
}

static void inquiry_release(struct inquiry *q)
{
	vec_release(&q->logs);
	vec_release(&q->output);
	vec_release(&q->nodes);
}

void verdict_release(struct verdict *v)
{
	buf_release(&v->words);
	buf_release(&v->notes);
	vec_release(&v->cited);
	vec_release(&v->coincided);
}

/* Only the clues that mattered are inputs of the mtime, not every line of its nodes. */
static void note_inputs(const struct verdict *v)
{
	vec_each(clue, &v->cited)
		mtime_note_batch((*clue)->batch_time);
	vec_each(coincidence, &v->coincided)
		mtime_note_batch(coincidence->clue->batch_time);
	mtime_note_unseen_removals();
}

int job_explain(struct evidence *e, const struct job *job, uint32_t attempt, struct verdict *out,
		struct error *err)
{
	const struct job_facts *facts =
		attempt + 1 < job->attempts.len ? &job->attempts.at[attempt] : &job->facts;
	AUTO(inquiry_release)
	struct inquiry q = {
		job, attempt, facts, facts->numbers, facts->state, .evidence = e, .verdict = out,
	};

	out->root = (struct job_cause){ cause_of_state(q.state), .line = NO_CAUSE_LINE };
	if (out->is_brief && out->root.cause && !has_output(job) && !has_failed_step(&q))
		return 0;
	TRY(gather(&q, err));
	judge(&q);
	if (out->cited.len)
		out->root.line = out->cited.at[0]->line;
	if (out->is_brief) {
		note_inputs(out);
		return 0;
	}
	note_coincidences(&q);
	if (!store_is_shared(e->scan.snapshot->store))
		note_hearsay(&q);
	TRY(zone_advice_for_job(e->scan.snapshot, job, &out->notes, err));
	TRY(cite_outcome(&q, err));
	note_inputs(out);
	return 0;
}

int job_explain_last(struct evidence *e, const struct job *job, struct verdict *out,
		     struct error *err)
{
	if (job->whole)
		return job_explain(e, job->whole, job->only_attempt - 1, out, err);
	return job_explain(e, job, (uint32_t)MAX(job->attempts.len, 1) - 1, out, err);
}
