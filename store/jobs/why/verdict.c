/* Gathers the evidence on an attempt, and tries the table of rules on it. */
#include "base/mtime_inputs.h"
#include "jobs/why/inquiry.h"
#include "jobs/why/output_failure.h"
#include "jobs/zone_advice.h"

#define IN(state) (1U << STATE_##state)
#define BAD_ENDS (~0U << STATE_REQUEUED & ~IN(COMPLETED) & ~IN(RESIZING))
/* The states in which its own error may be the cause, though the scheduler ended it or saw none. */
#define OWN_ENDS \
	(IN(FAILED) | IN(SPECIAL_EXIT) | IN(COMPLETED) | IN(TIMEOUT) | IN(CANCELLED) | IN(UNKNOWN))

/* The first rule that is for the attempt's state and applies gives the cause. */
static const struct {
	unsigned states;
	rule *apply;
	enum cause cause; /* unless the rule sets it */
	bool shallow;     /* it may only say how the job ended */
} rules[] = {
	{ OWN_ENDS | IN(NODE_FAIL) | IN(REQUEUED), rule_gpu_fault },
	{ IN(OUT_OF_MEMORY) | (OWN_ENDS & ~IN(TIMEOUT)), rule_memory, CAUSE_MEMORY },
	{ IN(NODE_FAIL) | IN(BOOT_FAIL) | IN(REQUEUED) | IN(FAILED) | IN(CANCELLED),
	  rule_node_failure, CAUSE_NODE_FAILURE, true },
	{ IN(PREEMPTED) | IN(REQUEUED) | IN(CANCELLED), rule_preempted, CAUSE_PREEMPTED },
	{ IN(FAILED), rule_bad_output, CAUSE_LAUNCH },
	{ IN(FAILED) | IN(REQUEUED), rule_launch_failure, CAUSE_LAUNCH },
	{ OWN_ENDS, rule_node_fault },
	{ OWN_ENDS, rule_printed_error },
	{ IN(TIMEOUT), rule_time_limit },
	{ IN(DEADLINE), rule_deadline },
	{ IN(CANCELLED), rule_dependency, CAUSE_DEPENDENCY },
	{ IN(PENDING), rule_dependency },
	{ IN(CANCELLED), rule_cancelled, CAUSE_CANCELLED },
	{ IN(FAILED), rule_rejected, CAUSE_REJECTED },
	{ IN(REQUEUED), rule_requeued, CAUSE_CANCELLED },
	{ BAD_ENDS | IN(PENDING), rule_reason },
	{ IN(FAILED) | IN(SPECIAL_EXIT), rule_signal, .shallow = true },
	{ IN(FAILED) | IN(SPECIAL_EXIT), rule_exit_code, .shallow = true },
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

/* The same from the scheduler's notice in its output. */
static enum job_state state_printed(const struct failure *failure)
{
	static const enum job_state states[CAUSE_COUNT] = {
		[CAUSE_TIME_LIMIT] = STATE_TIMEOUT,
		[CAUSE_NODE_FAILURE] = STATE_NODE_FAIL,
		[CAUSE_PREEMPTED] = STATE_PREEMPTED,
		[CAUSE_CANCELLED] = STATE_CANCELLED,
	};

	return failure->proof ? STATE_UNKNOWN : states[failure->stop.cause];
}

/* Whether a cited line is an error of the program's, or a fault of a node's. */
static bool cites_fault(const struct inquiry *q)
{
	vec_each(cited, &q->verdict->cited)
		if (*cited == q->printed.root || ((*cited)->pattern >= PATTERN_NODE_REASON &&
						  (*cited)->pattern != PATTERN_NOT_RESPONDING))
			return true;
	return false;
}

/* What a state says of the cause by itself. */
static enum cause cause_of_state(enum job_state state)
{
	static const enum cause causes[STATE_COUNT] = {
		[STATE_PENDING] = CAUSE_PENDING,        [STATE_CONFIGURING] = CAUSE_RUNNING,
		[STATE_RUNNING] = CAUSE_RUNNING,        [STATE_SUSPENDED] = CAUSE_RUNNING,
		[STATE_COMPLETING] = CAUSE_RUNNING,     [STATE_RESIZING] = CAUSE_NONE,
		[STATE_COMPLETED] = CAUSE_NONE,         [STATE_CANCELLED] = CAUSE_CANCELLED,
		[STATE_NODE_FAIL] = CAUSE_NODE_FAILURE, [STATE_REVOKED] = CAUSE_CANCELLED,
		[STATE_PREEMPTED] = CAUSE_PREEMPTED,    [STATE_DEADLINE] = CAUSE_TIME_LIMIT,
		[STATE_TIMEOUT] = CAUSE_TIME_LIMIT,     [STATE_OUT_OF_MEMORY] = CAUSE_MEMORY,
	};

	return causes[state];
}

static bool apply_rules(struct inquiry *q)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		if (!(rules[i].states >> q->state & 1) || !rules[i].apply(q)) {
			q->ground_count = 0;
			continue;
		}
		if (rules[i].cause)
			q->verdict->root.cause = rules[i].cause;
		q->verdict->unexplained = rules[i].shallow && !cites_fault(q);
		return true;
	}
	return false;
}

static void judge(struct inquiry *q)
{
	struct verdict *v = q->verdict;

	if (!q->state && (q->state = state_printed(&v->failure)))
		blame(q, "going by its own output, ");
	v->root.cause = cause_of_state(q->state);
	if (!apply_rules(q) && (!q->state || BAD_ENDS >> q->state & 1)) {
		buf_set(&v->words, S("unknown"));
		if (q->has_output)
			cite_last_words(q);
		if (!q->state && q->logs.len)
			cite(q, *vec_last(&q->logs));
		v->unexplained = q->state && !cites_fault(q);
	}
	/* The notice in its output only confirms what the scheduler did. */
	if (q->state != STATE_FAILED && BAD_ENDS >> q->state & 1 &&
	    (!v->failure.stop.cause || v->failure.stop.cause == v->root.cause ||
	     v->failure.stop.cause == cause_of_state(q->state)))
		cite(q, q->printed.stop);
	if (!v->advice)
		v->advice = cause_advice(v->root.cause);
}

static bool cites_log(const struct inquiry *q)
{
	vec_each(cited, &q->verdict->cited)
		if ((*cited)->origin == FROM_LOG)
			return true;
	return false;
}

static bool cite_logged_end(struct inquiry *q)
{
	vec_each(clue, &q->logs)
		if ((*clue)->tells_end && !(*clue)->private)
			return cite(q, *clue);
	return false;
}

static struct clue *giver_among(const struct inquiry *q, const struct clues *clues,
				struct ground ground)
{
	vec_each(clue, clues)
		if ((*clue)->held && !(*clue)->private &&
		    claim_gives((*clue)->held, q->facts, ground))
			return *clue;
	return NULL;
}

/* An attempt's facts are merged from all its records, so the best of them may lack this one. */
static int cite_ground(struct inquiry *q, struct ground ground, struct error *err)
{
	struct clue *giver = giver_among(q, &q->verdict->cited, ground);

	if (!giver)
		TRY(evidence_for_ground(q->evidence, q->job, q->attempt, ground, &giver, err));
	cite(q, giver ? giver : giver_among(q, &q->logs, ground));
	return 0;
}

static bool cites_state(const struct inquiry *q)
{
	vec_each(cited, &q->verdict->cited)
		if ((*cited)->held && (*cited)->held->claim.kind == CLAIM_RECORD &&
		    (*cited)->held->claim.facts->state == q->facts->state)
			return true;
	return false;
}

/* The scheduler's own word on the outcome, and on each fact that the rule has gone by. */
static int cite_outcome(struct inquiry *q, struct error *err)
{
	struct clue *record;

	if (q->step) {
		TRY(evidence_from_record(q->evidence, q->job, q->attempt, q->step, &record, err));
		cite(q, record);
	}

	bool is_logged = cites_log(q) || cite_logged_end(q);

	for (size_t i = 0; i < q->ground_count; i++)
		TRY(cite_ground(q, q->grounds[i], err));
	if (is_logged || cites_state(q))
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

static int read_printed(struct inquiry *q, struct error *err)
{
	const struct failure *f = &q->verdict->failure;
	const struct {
		struct printed_place place;
		struct clue **clue;
	} lines[] = {
		{ f->root.place, &q->printed.root },
		{ f->root.detail, &q->printed.detail },
		{ f->root.sequel, &q->printed.sequel },
		{ f->related.place, &q->printed.related },
		{ f->consequence.place, &q->printed.consequence },
		{ f->teardown.place, &q->printed.teardown },
		{ f->stop.place, &q->printed.stop },
		{ f->survived.place, &q->printed.survived },
	};
	/* Last words bear on the cause only by showing when a job that was stopped fell silent. */
	bool needs_last_words = !q->verdict->is_brief || q->state == STATE_TIMEOUT ||
				q->state == STATE_CANCELLED || f->stop.role;

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		TRY(evidence_read_printed(q->evidence, lines[i].place, lines[i].clue, err));
	for (size_t i = 0; needs_last_words && i < LAST_WORDS; i++)
		TRY(evidence_read_printed(q->evidence, f->last_words[i], &q->printed.last_words[i],
					  err));
	return 0;
}

static int gather(struct inquiry *q, struct error *err)
{
	struct verdict *v = q->verdict;
	bool clean = q->state == STATE_COMPLETED && !has_failed_step(q);
	enum log_choice choice = v->is_brief && q->state ? LOGS_TELLING : LOGS_ALL;

	if (!clean || !v->is_brief)
		TRY(evidence_from_logs(q->evidence, q->job, q->attempt, clean ? LOGS_END : choice,
				       &q->logs, err));
	if (!q->state)
		q->state = state_suggested(&q->logs);
	if (q->has_output) {
		bool has_failed = q->state == STATE_FAILED || q->state == STATE_OUT_OF_MEMORY ||
				  q->state == STATE_SPECIAL_EXIT ||
				  (q->state == STATE_COMPLETED && fatal_step(q));

		TRY(output_failure_find(q->evidence, q->job,
					(struct job_ending){ has_failed, cause_of_state(q->state) },
					&v->ranks, &v->failure, err));
		if (!clean || !v->is_brief || v->failure.proof)
			TRY(read_printed(q, err));
	}

	enum node_need need = v->is_brief ? node_rules_need(q) : NEEDS_ALL_FAULTS;

	if (!need)
		return 0;
	return evidence_from_nodes(q->evidence, q->job, q->facts, need == NEEDS_FATAL_XIDS,
				   &q->nodes, err);
}

/* Whether its state alone gives the cause, so that no line need be read for it. */
static bool state_says_all(const struct inquiry *q)
{
	if (!state_is_finished(q->state))
		return q->state;
	return cause_of_state(q->state) && q->state != STATE_CANCELLED &&
	       q->state != STATE_NODE_FAIL && !q->has_output &&
	       !(q->state == STATE_COMPLETED && fatal_step(q));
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
	vec_release(&q->nodes);
}

void verdict_release(struct verdict *v)
{
	buf_release(&v->words);
	buf_release(&v->notes);
	ranks_release(&v->ranks);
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

/* What only `why` shows. */
static int round_off(struct inquiry *q, struct error *err)
{
	const struct snapshot *snapshot = q->evidence->scan.snapshot;

	note_coincidences(q);
	if (!store_is_shared(snapshot->store))
		note_hearsay(q);
	TRY(zone_advice_for_job(snapshot, q->job, &q->verdict->notes, err));
	return cite_outcome(q, err);
}

/* Where no rule has named the line that shows the cause, it is the first that is no guess. */
static void choose_root_line(struct verdict *v)
{
	if (v->root.cause <= CAUSE_RUNNING)
		return;
	vec_each(cited, &v->cited)
		if (!v->root_clue && ((*cited)->origin != FROM_OUTPUT ||
				      (*cited)->line == v->failure.stop.place.line))
			v->root_clue = *cited;
}

/* What tells one task of an array from the others is often its node. */
static void place_task(struct inquiry *q)
{
	struct job_cause *root = &q->verdict->root;

	if (!root->host.len && root->cause >= CAUSE_MEMORY && q->job->id.kind != PART_NONE &&
	    q->numbers[JOB_NODE_COUNT] == 1)
		root->host = q->facts->texts[JOB_NODES];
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

	/* Each attempt writes over the output of the one before. */
	q.has_output = attempt + 1 >= job->attempts.len && has_output(job);
	out->root = (struct job_cause){ cause_of_state(q.state) };
	out->ranks.attempt = facts;
	if (out->is_brief && state_says_all(&q))
		return 0;
	TRY(gather(&q, err));
	judge(&q);
	if (!out->is_brief)
		TRY(round_off(&q, err));
	choose_root_line(out);
	place_task(&q);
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
