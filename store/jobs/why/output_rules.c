/* The rule for an error in the job's own output, and what its ranks add to that. */
#include "jobs/lines.h"
#include "jobs/why/inquiry.h"
#include "jobs/why/phrases.h"

enum { ABORT_SIGNAL = 6, NAMED_RANKS = 4 };

enum cause printed_cause(const struct inquiry *q)
{
	const struct failure *failure = &q->verdict->failure;
	enum cause by_code = exit_code_cause(q->numbers[JOB_EXIT_CODE]);
	const struct step *step;
	int64_t signal = fatal_signal(q, &step);

	if (q->state == STATE_COMPLETED && failure->proof == PROOF_HINT)
		return CAUSE_UNKNOWN;
	if (q->state != STATE_FAILED || !failure->proof)
		return failure->root.cause;
	/* A shell says the same of a missing program as of any other file. */
	if (by_code == CAUSE_MISSING_SOFTWARE && failure->root.cause == CAUSE_MISSING_FILE &&
	    !failure->root.is_exception)
		return by_code;
	if (failure->proof <= PROOF_SOME_ERROR && !cause_is_specific(failure->root.cause) &&
	    (by_code ||
	     (signal_cause(signal) && (signal != ABORT_SIGNAL || failure->proof == PROOF_HINT))))
		return CAUSE_UNKNOWN;
	if (signal_cause(signal) == CAUSE_CRASH && signal != ABORT_SIGNAL &&
	    failure->proof < PROOF_CRASH && failure->root.cause == CAUSE_MISSING_SOFTWARE)
		return CAUSE_UNKNOWN;
	return failure->root.cause;
}

static void cite_last_lines(struct inquiry *q)
{
	for (size_t i = 0; i < LAST_WORDS; i++)
		cite(q, q->printed.last_words[i]);
}

void cite_printed_error(struct inquiry *q)
{
	const struct failure *failure = &q->verdict->failure;
	struct clue *root = q->printed.root;
	struct clue *detail = q->printed.detail;

	if (!root)
		return;
	if (failure->root.role == ROLE_CONSEQUENCE &&
	    failure->root.cause != CAUSE_COLLECTIVE_TIMEOUT &&
	    failure->root.cause != CAUSE_MEMORY && !failure->root.is_exception)
		cite_last_lines(q);
	if (detail && detail->number < root->number)
		cite(q, detail);
	cite_root(q, root);
	cite(q, detail);
	cite(q, q->printed.related);
	cite(q, q->printed.sequel);
	cite(q, q->printed.consequence);
	cite(q, q->printed.teardown);
}

void cite_last_words(struct inquiry *q)
{
	if (cite(q, q->printed.root)) {
		note(q, "The last error that it printed is below.");
		cite(q, q->printed.detail);
	} else if (q->printed.last_words[LAST_WORDS - 1]) {
		note(q, "Its output ends with no clear error; the last of it is below%s.",
		     q->printed.survived ? ", after one that it went on from" : "");
		cite(q, q->printed.survived);
		cite_last_lines(q);
	} else if (!job_has_claim(q->job, CLAIM_OUTPUT)) {
		note(q, "No output of it is stored that could tell more.");
	}
	cite(q, q->printed.teardown);
}

bool verdict_has_waiting_ranks(const struct verdict *v)
{
	vec_each(entry, &v->ranks.ranks)
		if (entry->place.len && entry->role == ROLE_CONSEQUENCE &&
		    (entry->cause == CAUSE_COLLECTIVE_TIMEOUT || entry->cause == CAUSE_NETWORK))
			return true;
	return false;
}

static bool has_printed_error(const struct rank_table *table, uint32_t rank)
{
	return rank < table->ranks.len && table->ranks.at[rank].place.len;
}

struct slice note_silent_ranks(struct inquiry *q)
{
	struct rank_table *table = &q->verdict->ranks;
	uint32_t count = verdict_has_waiting_ranks(q->verdict) ? ranks_count(table) : 0;
	struct slice host = { 0 };
	AUTO_BUF names = { 0 };
	uint32_t silent = 0;

	for (uint32_t rank = 0; rank < count; rank++) {
		if (has_printed_error(table, rank))
			continue;

		struct slice own = ranks_host_of(table, (int32_t)rank);

		host = !silent || slice_eq(own, host) ? own : S("");
		if (silent++ < NAMED_RANKS)
			buf_printf(&names, "%s%u", names.len ? ", " : "", rank);
	}
	/* A launcher ends most ranks before they can print, once the first has given up. */
	if (!silent || silent > count - silent)
		return S("");
	if (silent > NAMED_RANKS)
		buf_printf(&names, " and %u more", silent - NAMED_RANKS);
	if (host.len)
		buf_printf(&names, ", probably on %.*s", BRIEF(host));
	note(q, "No error came from rank%s %s, while %u waited; see ranks.tsv.", plural(silent),
	     buf_string(&names), count - silent);
	return arena_copy(&q->evidence->arena, host);
}

static void note_other_ranks(struct inquiry *q, int32_t root)
{
	const struct rank_table *table = &q->verdict->ranks;
	uint32_t alike = 0;
	uint32_t others = 0;

	vec_each(entry, &table->ranks) {
		if (!entry->place.len || entry - table->ranks.at == root)
			continue;
		alike += entry->cause == q->verdict->failure.root.cause;
		others += entry->cause != q->verdict->failure.root.cause;
	}
	if (alike && others)
		note(q, "%u more rank%s printed such an error, and %u another; see ranks.tsv.",
		     alike, plural(alike), others);
	else if (alike > (root == NO_RANK))
		note(q, "%u more rank%s printed such an error; see ranks.tsv.", alike,
		     plural(alike));
	else if (others > (root == NO_RANK))
		note(q, "%u other rank%s failed with it; see ranks.tsv.", others, plural(others));
}

/* Says which process printed the root error, from its own line or from the launcher's. */
static void blame_process(struct inquiry *q)
{
	struct rank_table *table = &q->verdict->ranks;
	const struct clue *teardown = q->printed.teardown;
	enum cause ended_by = q->verdict->failure.consequence.cause;
	AUTO_BUF scratch = { 0 };
	struct printed_line line = printed_line_of(q->printed.root->text, &scratch);
	int32_t rank = rank_in_line(&line);
	struct slice host = ranks_host_in_line(table, &line);

	host = host.len ? host : ranks_host_of(table, rank);
	/* A launcher's line about a signal is a consequence, and names the process as well. */
	if (ended_by == CAUSE_CRASH || ended_by == CAUSE_MEMORY)
		teardown = q->verdict->failure.consequence.names_rank ? q->printed.consequence
								      : teardown;
	if (!host.len && teardown && (rank == NO_RANK || table->has_own_ranks)) {
		line = printed_line_of(teardown->text, &scratch);
		host = ranks_host_in_line(table, &line);
	}
	if (rank != NO_RANK)
		blame(q, ", in rank %d", rank);
	if (host.len)
		blame(q, "%s on %.*s", rank == NO_RANK ? "," : "", BRIEF(host));
	/* What a job prints puts no fault on a node. */
	if (q->verdict->root.cause >= CAUSE_MEMORY)
		q->verdict->root.host = arena_copy(&q->evidence->arena, host);
	note_other_ranks(q, rank);
}

bool rule_printed_error(struct inquiry *q)
{
	const struct failure *failure = &q->verdict->failure;
	enum cause cause = printed_cause(q);
	bool is_bare_kill = cause == CAUSE_MEMORY && failure->proof == PROOF_CONSEQUENCE;

	if (!cause || (is_bare_kill && (q->state == STATE_CANCELLED || q->state == STATE_TIMEOUT)))
		return false;
	q->verdict->root.cause = cause;
	blame(q, "going by its own output, %s%s",
	      is_bare_kill || failure->proof == PROOF_HINT ? "probably " : "", cause_words(cause));
	if (cause == CAUSE_COLLECTIVE_TIMEOUT)
		q->verdict->root.host = note_silent_ranks(q);
	else
		blame_process(q);
	if (is_bare_kill)
		note(q,
		     "A process got SIGKILL, which most often comes from the kernel's OOM killer.");
	if (q->state == STATE_COMPLETED)
		note(q, "Its script went on and ended normally, so the scheduler saw no failure.");
	if (q->state == STATE_TIMEOUT || q->state == STATE_CANCELLED)
		note(q, "It printed nothing of note after that, so probably it hung until it was "
			"ended.");
	else
		note_exit(q);
	cite_printed_error(q);
	return true;
}
