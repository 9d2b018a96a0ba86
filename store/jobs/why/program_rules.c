/* The rules for what the job's own programs did: memory, signals and exit codes. */
#include <inttypes.h>

#include "jobs/lines.h"
#include "jobs/why/inquiry.h"
#include "jobs/why/phrases.h"

enum {
	KILL_SIGNAL = 9,
	SHELL_SIGNAL_BASE = 128,
	AFTERMATH_S = 300, /* a script may tidy up for this long after the step that doomed it */
};

static bool is_script(const struct step *step)
{
	return slice_eq(step->facts.texts[JOB_STEP], S("batch")) ||
	       slice_eq(step->facts.texts[JOB_STEP], S("extern"));
}

/* A step that was cancelled without a signal of its own was only left running at the end. */
static bool has_failed(const struct inquiry *q, const struct step *step)
{
	return step->attempt == q->attempt && !is_script(step) &&
	       step->facts.state > STATE_COMPLETED &&
	       (step->facts.state != STATE_CANCELLED || step->facts.numbers[JOB_SIGNAL] > 0);
}

static const struct step *last_failed_step(const struct inquiry *q)
{
	for (size_t i = q->job->steps.len; i--;)
		if (has_failed(q, &q->job->steps.at[i]))
			return &q->job->steps.at[i];
	return NULL;
}

const struct step *fatal_step(const struct inquiry *q)
{
	for (size_t i = q->job->steps.len; i--;) {
		const struct step *step = &q->job->steps.at[i];

		if (step->attempt == q->attempt && !is_script(step))
			return has_failed(q, step) ? step : NULL;
	}
	return NULL;
}

int64_t fatal_signal(const struct inquiry *q, const struct step **step)
{
	const struct clue *died = last_clue(&q->logs, PATTERN_SIGNAL);
	const struct step *failed = last_failed_step(q);
	int64_t in_step = failed ? failed->facts.numbers[JOB_SIGNAL] : 0;
	int64_t code = q->numbers[JOB_EXIT_CODE];
	int64_t signal = MAX(q->numbers[JOB_SIGNAL], 0);
	uint64_t logged = 0;

	if (died)
		number_after(died->text, "signal: ", &logged);
	if (!signal && code > SHELL_SIGNAL_BASE && signal_phrase(code - SHELL_SIGNAL_BASE))
		signal = code - SHELL_SIGNAL_BASE;
	/* sacct shows a script's 139 as 11:0. */
	if (!signal && code > 0 && (code == in_step || (uint64_t)code == logged))
		signal = code;
	*step = signal && signal == in_step ? failed : NULL;
	return signal;
}

/* For a signal from fatal_signal(). A step's record gives it too, and is cited anyway. */
static void go_by_signal(struct inquiry *q, const struct step *step)
{
	if (!step)
		go_by_number(q, q->numbers[JOB_SIGNAL] > 0 ? JOB_SIGNAL : JOB_EXIT_CODE);
}

static void describe_signal(struct buf *out, int64_t signal)
{
	buf_printf(out, "signal %" PRId64, signal);
	if (signal_phrase(signal))
		buf_printf(out, " (%s)", signal_phrase(signal));
}

/* Step 11.1 (false) on cn03 */
static void describe_step(struct buf *out, const struct inquiry *q, const struct step *step)
{
	const struct slice *texts = step->facts.texts;

	job_id_print(out, &q->job->id);
	buf_printf(out, ".%.*s", BRIEF(texts[JOB_STEP]));
	if (texts[JOB_NAME].len)
		buf_printf(out, " (%.*s)", BRIEF(texts[JOB_NAME]));
	if (texts[JOB_NODES].len && brief(texts[JOB_NODES]).len == texts[JOB_NODES].len)
		buf_printf(out, " on %.*s", FMT(texts[JOB_NODES]));
}

static void note_step(struct inquiry *q, const char *lead, const struct step *step)
{
	const int64_t *n = step->facts.numbers;
	AUTO_BUF text = { 0 };

	describe_step(&text, q, step);
	if (step->facts.state == STATE_OUT_OF_MEMORY) {
		buf_adds(&text, " ran out of memory");
	} else if (step->facts.state == STATE_TIMEOUT) {
		buf_adds(&text, " reached its time limit");
	} else if (n[JOB_SIGNAL] > 0) {
		buf_adds(&text, " was killed by ");
		describe_signal(&text, n[JOB_SIGNAL]);
	} else if (n[JOB_EXIT_CODE] > 0) {
		buf_printf(&text, " failed with exit code %" PRId64, n[JOB_EXIT_CODE]);
	} else {
		buf_adds(&text, " failed");
	}
	note(q, "%s %s.", lead, buf_string(&text));
	q->step = step;
}

static int64_t memory_per_node(const struct inquiry *q)
{
	return MAX(q->numbers[JOB_MEMORY], 0) / MAX(q->numbers[JOB_NODE_COUNT], 1);
}

static void note_memory_use(struct inquiry *q)
{
	int64_t limit = memory_per_node(q);
	int64_t peak = q->numbers[JOB_MAX_RSS];

	vec_each(clue, &q->logs) {
		uint64_t used;
		uint64_t allowed;

		if (limit <= 0 && number_after((*clue)->text, "exceeded memory limit (", &used) &&
		    number_after((*clue)->text, " > ", &allowed)) {
			peak = (int64_t)MIN(used, INT64_MAX);
			limit = (int64_t)MIN(allowed, INT64_MAX);
		}
	}
	if (limit > 0 && peak >= limit)
		note(q, "It used %s, and its limit was %s.", memory_label(peak).text,
		     memory_label(limit).text);
	else if (limit > 0)
		note(q, "Its limit was %s%s.", memory_label(limit).text,
		     q->numbers[JOB_NODE_COUNT] > 1 ? " a node" : "");
}

static const struct step *step_out_of_memory(const struct inquiry *q)
{
	vec_each(step, &q->job->steps)
		if (step->attempt == q->attempt && step->facts.state == STATE_OUT_OF_MEMORY &&
		    is_near_end(q, step->facts.numbers[JOB_END], AFTERMATH_S))
			return step;
	return NULL;
}

static bool logged_near_end(const struct inquiry *q, enum log_pattern pattern)
{
	const struct clue *clue = last_clue(&q->logs, pattern);

	return clue && is_near_end(q, clue->time, AFTERMATH_S);
}

/* Where no line of the job says so, a SIGKILL and one more clue make it likely. */
static bool guess_memory(struct inquiry *q)
{
	struct clue *kill = last_fault(q, FAULT_OOM_KILL);
	const struct step *step;

	if (fatal_signal(q, &step) != KILL_SIGNAL)
		return false;
	if (kill && is_near_end(q, kill->time, 10)) {
		cite(q, kill);
		note(q, "It got SIGKILL just as the kernel's OOM killer ended a process on %.*s.",
		     BRIEF(kill->node));
	} else if (memory_per_node(q) > 0 && q->numbers[JOB_MAX_RSS] >= memory_per_node(q)) {
		note(q, "It got SIGKILL after it had reached its memory limit.");
	} else {
		return false;
	}
	q->step = step;
	go_by_signal(q, step);
	return blame(q, "probably it ran out of memory");
}

bool rule_memory(struct inquiry *q)
{
	const struct step *step = step_out_of_memory(q);

	if (q->state == STATE_COMPLETED && q->verdict->failure.proof != PROOF_OVER_MEMORY &&
	    (!step || step != fatal_step(q)))
		return false;
	if (q->state == STATE_CANCELLED &&
	    (q->numbers[JOB_CANCELLED_BY] > 0 || job_has_claim(q->job, CLAIM_KILL_ASKED)))
		return false;
	if (logged_near_end(q, PATTERN_NODE_MEMORY)) {
		cite_pattern(q, PATTERN_NODE_MEMORY);
		return blame(q, "its node ran out of memory, and the kernel's OOM killer chose it");
	}
	if (q->state == STATE_OUT_OF_MEMORY || step || logged_near_end(q, PATTERN_OVER_MEMORY))
		blame(q, "it ran out of memory");
	else if (q->verdict->failure.proof == PROOF_OVER_MEMORY)
		blame(q, "going by its own output, it ran out of memory");
	else if (q->state != STATE_FAILED || !guess_memory(q))
		return false;
	cite_pattern(q, PATTERN_OVER_MEMORY);
	if (printed_cause(q) == CAUSE_MEMORY)
		cite_printed_error(q);
	if (first_clue(&q->logs, PATTERN_OVER_MEMORY))
		cite(q, last_fault(q, FAULT_OOM_KILL));
	q->step = step ? step : q->step;
	note_memory_use(q);
	return true;
}

bool rule_signal(struct inquiry *q)
{
	const struct step *step;
	int64_t signal = fatal_signal(q, &step);
	int64_t code = q->numbers[JOB_EXIT_CODE];

	if (!signal)
		return false;

	bool seen = cite(q, last_clue(&q->logs, PATTERN_SIGNAL));

	if (step) {
		blame(q, "step ");
		describe_step(&q->verdict->words, q, step);
	} else {
		blame(q, q->numbers[JOB_SIGNAL] > 0 ? "it"
			 : seen                     ? "one of its tasks"
						    : "probably one of its programs");
	}
	blame(q, " was killed by ");
	describe_signal(&q->verdict->words, signal);
	if (code == signal + SHELL_SIGNAL_BASE)
		note(q, "Its exit code, %" PRId64 ", is how a shell reports that signal.", code);
	q->step = step;
	go_by_signal(q, step);
	q->verdict->root.cause = signal_cause(signal);
	if (step && q->numbers[JOB_NODE_COUNT] > 1 && step->facts.numbers[JOB_NODE_COUNT] == 1)
		q->verdict->root.host = step->facts.texts[JOB_NODES];
	cite_last_words(q);
	return true;
}

bool rule_exit_code(struct inquiry *q)
{
	const struct step *step = last_failed_step(q);
	int64_t code = q->numbers[JOB_EXIT_CODE];

	if (code == JOB_UNKNOWN || !code)
		return false;
	go_by_number(q, JOB_EXIT_CODE);
	blame(q, "it ended with exit code %" PRId64, code);
	q->verdict->root.cause = exit_code_cause(code);
	if (exit_code_phrase(code))
		blame(q, ", which a shell gives for %s", exit_code_phrase(code));
	if (step)
		note_step(q, "Step", step);
	cite_last_words(q);
	return true;
}

void note_exit(struct inquiry *q)
{
	const struct step *step;
	int64_t signal = fatal_signal(q, &step);
	AUTO_BUF text = { 0 };

	if (q->state == STATE_COMPLETED)
		step = fatal_step(q);
	if (step && (q->state == STATE_COMPLETED || signal_cause(signal))) {
		note_step(q, "Step", step);
	} else if (signal_cause(signal)) {
		describe_signal(&text, signal);
		go_by_signal(q, NULL);
		note(q, "It was killed by %s.", buf_string(&text));
	} else if (!signal && q->numbers[JOB_EXIT_CODE] > 0) {
		go_by_number(q, JOB_EXIT_CODE);
		note(q, "It ended with exit code %" PRId64 ".", q->numbers[JOB_EXIT_CODE]);
	}
}

static bool note_printed_failure(struct inquiry *q)
{
	if (q->state == STATE_RUNNING && q->printed.root) {
		note(q, "But its output ends with an error, so it may be hanging.");
		cite_printed_error(q);
		return true;
	}
	if (q->job->steps.len || !cite(q, q->printed.teardown))
		return false;
	note(q, "But going by its own output, one of its steps failed.");
	return true;
}

bool rule_failed_step(struct inquiry *q)
{
	const struct step *first = NULL;
	size_t count = 0;

	vec_each(step, &q->job->steps)
		if (has_failed(q, step) && !count++)
			first = step;
	if (!first)
		return note_printed_failure(q);
	if (q->state == STATE_COMPLETED && fatal_step(q) &&
	    signal_cause(fatal_step(q)->facts.numbers[JOB_SIGNAL])) {
		q->verdict->root.cause = signal_cause(fatal_step(q)->facts.numbers[JOB_SIGNAL]);
		note_exit(q);
		return blame(q, "its last step died, though its script ended normally");
	}
	note_step(q, "But step", first);
	if (count > 1)
		note(q, "%zu more of its steps failed; see steps.tsv.", count - 1);
	cite(q, q->printed.teardown);
	cite_pattern(q, PATTERN_OVER_MEMORY);
	return true;
}
