/* Keeps the findings that may yet prove to be the last failure. failure_choice.c chooses. */
#include "jobs/why/failure.h"

static enum finding_kind kind_of(const struct output_finding *finding)
{
	switch (finding->role) {
	case ROLE_HINT:
		return FOUND_HINT;
	case ROLE_ERROR:
		return finding->is_chore ? FOUND_CHORE : FOUND_ERROR;
	case ROLE_CONSEQUENCE:
		return FOUND_CONSEQUENCE;
	case ROLE_TEARDOWN:
		return FOUND_TEARDOWN;
	case ROLE_STOP:
		return finding->cause == CAUSE_MEMORY ? FOUND_OVER_MEMORY : FOUND_STOP;
	default:
		return finding->cause == CAUSE_CRASH ? FOUND_CRASH : FOUND_FATAL;
	}
}

bool failure_is_stopping(const struct failure_tracker *t)
{
	const struct output_finding *stop = &t->found[FOUND_STOP];

	if (stop->cause)
		return stop->cause == t->ending.cause ||
		       t->now.lines - stop->last.lines <= lines_until_stall(t);
	return stop->role && t->now.weight - stop->last.weight <= SAME_FAILURE;
}

/* A rank that works after its fatal error has caught it, or has been started again. */
static void hear_rank(struct failure_tracker *t, int32_t rank, uint32_t weight)
{
	const struct output_finding *teardown = &t->found[FOUND_TEARDOWN];
	bool is_next_run = rank == NO_RANK && !t->work_has_labels && teardown->role &&
			   t->now.lines - teardown->last.lines > lines_until_stall(t);

	for (struct output_finding *fatal = t->found; fatal <= &t->found[FOUND_CRASH]; fatal++) {
		if (!left_rank_dead(fatal))
			continue;
		if (is_next_run && teardown->order > fatal->order)
			fatal->own_work = PROGRESS_WEIGHT;
		/* A progress bar is drawn once more as its process ends. */
		else if (rank == fatal->rank &&
			 t->now.weight - fatal->first.weight > PROGRESS_WEIGHT)
			fatal->own_work += weight;
	}
	t->ranks = MAX(t->ranks, (uint32_t)(rank + 1));
}

static void add_work(struct failure_tracker *t, struct work_done work, struct printed_place last,
		     int32_t rank)
{
	const struct output_finding *gave_up = &t->found[FOUND_CONSEQUENCE];

	t->now.lines += work.lines;
	t->now.weight += work.weight;
	hear_rank(t, rank, (uint32_t)work.weight);
	if (gave_up->role && t->now.weight - gave_up->last.weight <= NEARBY)
		return;
	memmove(t->last_words, t->last_words + 1, sizeof(t->last_words) - sizeof(last));
	t->last_words[LAST_WORDS - 1] = last;
}

void failure_note_work(struct failure_tracker *t, enum role role, struct printed_place place,
		       int32_t rank)
{
	t->work_has_labels |= rank != NO_RANK && role == ROLE_PROGRESS;
	add_work(t, (struct work_done){ 1, role == ROLE_PROGRESS ? PROGRESS_WEIGHT : 1 }, place,
		 rank);
}

void failure_skip_work(struct failure_tracker *t, struct work_done work, struct printed_place last)
{
	if (work.lines > 1)
		t->last_words[LAST_WORDS - 1].len = 0;
	add_work(t, work, last, NO_RANK);
}

static bool starts_run(const struct failure_tracker *t, enum finding_kind kind,
		       const struct output_finding *next)
{
	const struct output_finding *held = &t->found[kind];
	uint64_t since_last = t->now.weight - held->last.weight;
	uint64_t since_first = t->now.weight - held->first.weight;
	/* Many ranks without labels repeat an error, with bits of other text in between. */
	bool is_storm = since_last <= ADJACENT && since_first == t->now.lines - held->first.lines;

	if (!held->role)
		return true;
	switch (kind) {
	case FOUND_FATAL:
	case FOUND_CRASH:
		/* A requeued job may append to the output of its last attempt. */
		if (t->found[FOUND_STOP].cause && t->found[FOUND_STOP].order > held->order)
			return true;
		if (left_rank_dead(held) && next->rank != held->rank)
			return false;
		return since_first > SAME_FAILURE && !is_storm;
	case FOUND_ERROR:
	case FOUND_CHORE:
	case FOUND_HINT:
		return since_last > ADJACENT || (since_first > NEARBY && !is_storm);
	case FOUND_STOP:
		return !failure_is_stopping(t) ||
		       (held->cause && next->cause && held->cause != t->ending.cause &&
			next->cause == t->ending.cause);
	default:
		return since_last > SAME_FAILURE;
	}
}

/* Whether a later finding of a run tells more than its first. */
static bool tells_more(const struct failure_tracker *t, const struct output_finding *held,
		       const struct output_finding *next)
{
	if (held->role == ROLE_STOP)
		return !held->cause && next->cause;
	if (held->role == ROLE_TEARDOWN)
		return !held->names_rank && next->names_rank;
	/* A lost connection is only the far end of something else. */
	if (held->role == ROLE_CONSEQUENCE)
		return held->cause == CAUSE_NETWORK && !failure_is_stopping(t) &&
		       (next->cause == CAUSE_MEMORY || next->cause == CAUSE_COLLECTIVE_TIMEOUT);
	if (!next->is_chained || next->rank != held->rank)
		return !cause_is_specific(held->cause) &&
		       (held->is_exception ? cause_is_grave(next->cause)
					   : cause_is_specific(next->cause));
	/* An exhausted resource stays the cause, whatever fails while it is handled. */
	return !cause_is_specific(held->cause) ||
	       (cause_is_specific(next->cause) && held->cause != CAUSE_GPU_MEMORY &&
		held->cause != CAUSE_MEMORY && held->cause != CAUSE_STORAGE);
}

void failure_note(struct failure_tracker *t, struct output_finding finding)
{
	enum finding_kind kind = kind_of(&finding);
	struct output_finding *held = &t->found[kind];

	if (kind < FOUND_STOP && failure_is_stopping(t) &&
	    (!t->ending.has_failed || (kind == FOUND_CONSEQUENCE && finding.cause == CAUSE_MEMORY)))
		return;
	hear_rank(t, finding.rank, finding.cause == CAUSE_COLLECTIVE_TIMEOUT ? PROGRESS_WEIGHT : 0);
	finding.order = ++t->findings;
	finding.first = finding.last = t->now;
	if (starts_run(t, kind, &finding)) {
		*held = finding;
		if (kind == FOUND_FATAL)
			t->replaced = (struct output_finding){ 0 };
	} else if (tells_more(t, held, &finding)) {
		if (kind == FOUND_FATAL)
			t->replaced = *held;
		finding.first = held->first;
		finding.sequel = kind == FOUND_FATAL ? finding.sequel : held->place;
		finding.order = held->order;
		*held = finding;
	} else if (!held->sequel.len && finding.shape != held->shape) {
		held->sequel = finding.place;
	}
	held->last = t->now;
}

void failure_amend(struct failure_tracker *t, const struct output_finding *finding)
{
	for (struct output_finding *held = t->found; held < t->found + FOUND_KINDS; held++) {
		if (held->role && held->place.line == finding->place.line &&
		    held->place.start == finding->place.start) {
			held->cause = finding->cause;
			held->detail = finding->detail;
		}
	}
}
