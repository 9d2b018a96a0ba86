/*
 * The rules for faults of the job's nodes, and what only coincided with it.
 *
 * A fatal Xid explains a job's end if it came in the 15 minutes before a GPU error or the node's
 * failure, or before a collective began to wait. For a job with GPUs that crashed or said nothing,
 * it must have come in the last minute, and for one that hung, as its timed output ceased. The Xids
 * of a program's own mistakes, such as 13, 31 and 43, never blame the node.
 */
#include <inttypes.h>

#include "base/hostlist.h"
#include "base/hostset.h"
#include "jobs/nodes.h"
#include "jobs/why/inquiry.h"
#include "jobs/why/phrases.h"

enum {
	BUS_SIGNAL = 7,
	KILL_SIGNAL = 9,
	USUAL_TIMEOUT_S = 1800, /* of a collective, where its message does not say */
	REASON_S = 10,          /* the controller gives its reason as it ends the job */
	LAST_FAULT_S = 60,
	FAULT_S = 900, /* it takes minutes to give up on a node, and a library on its peers */
};

static bool stops_node(enum fault_kind kind)
{
	return kind == FAULT_PANIC || kind == FAULT_UNCORRECTED || kind == FAULT_SHUTDOWN;
}

static struct slice after_mark(const struct clue *clue)
{
	return slice_trim(slice_between(slice_end(clue->mark), slice_end(clue->text)));
}

static void describe_fault(struct buf *out, const struct clue *clue)
{
	if (clue->pattern == PATTERN_NODE_REASON)
		buf_printf(out, "drained or set down for \"%.*s\"", BRIEF(after_mark(clue)));
	else if (clue->pattern == PATTERN_NOT_RESPONDING)
		buf_adds(out, "the node was not responding");
	else if (clue->pattern == PATTERN_REBOOTED)
		buf_adds(out, "an unexpected reboot");
	else
		node_fault_describe(out, &clue->fault);
}

static bool is_on(const struct clue *clue, struct slice node)
{
	return !node.len || slice_eq(host_short_name(clue->node), host_short_name(node));
}

/* The controller's latest such line about the node, or about any if that is empty, near the end. */
static struct clue *report_on(const struct inquiry *q, enum log_pattern pattern, struct slice node,
			      int64_t seconds)
{
	struct clue *best = NULL;

	vec_each(clue, &q->nodes)
		if ((*clue)->pattern == pattern && is_on(*clue, node) &&
		    is_near_end(q, (*clue)->time, seconds))
			best = *clue;
	return best;
}

/* The same for a fault that the node logged. Of Xids it gives the first fatal one. */
static struct clue *fault_on(const struct inquiry *q, enum fault_kind kind, struct slice node,
			     int64_t seconds)
{
	struct clue *best = NULL;

	vec_each(clue, &q->nodes) {
		if ((*clue)->fault.kind != kind || !is_on(*clue, node) ||
		    !is_near_end(q, (*clue)->time, seconds))
			continue;
		if ((*clue)->fault.xid_class == XID_FATAL)
			return *clue;
		if (kind != FAULT_XID && kind != FAULT_SXID)
			best = *clue;
	}
	return best;
}

static struct slice failed_node_in(const struct clues *clues)
{
	vec_each(clue, clues) {
		struct slice rest = after_mark(*clue);
		struct slice node;

		if ((*clue)->pattern != PATTERN_NODE_FAILURE || !slice_ends((*clue)->mark, S(" ")))
			continue;
		slice_cut(&rest, ' ', &node);
		return node;
	}
	return (struct slice){ 0 };
}

/* The scheduler's lines come first, then its record, and the user's text last. */
static struct slice failed_node(const struct inquiry *q)
{
	struct slice node = failed_node_in(&q->logs);

	if (!node.len)
		node = q->facts->texts[JOB_FAILED_NODE];
	if (!node.len && q->numbers[JOB_NODE_COUNT] == 1)
		node = q->facts->texts[JOB_NODES];
	for (enum log_pattern s = PATTERN_NODE_REASON; !node.len && s <= PATTERN_REBOOTED; s++) {
		const struct clue *clue = report_on(q, s, node, REASON_S);

		node = clue ? clue->node : node;
	}
	if (!node.len && q->printed.stop && q->verdict->failure.stop.cause == CAUSE_NODE_FAILURE)
		node = word_after(q->printed.stop->text, "Node failure on ");
	return node;
}

static void note_what_stopped(struct inquiry *q, struct slice node)
{
	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
		struct clue *clue = stops_node(kind) ? fault_on(q, kind, node, FAULT_S) : NULL;
		int64_t end = q->numbers[JOB_END];
		AUTO_BUF what = { 0 };

		if (!clue || end == JOB_UNKNOWN || clue->time / MICROS > end / MICROS)
			continue;
		cite(q, clue);
		describe_fault(&what, clue);
		note(q, "%s before the end, %.*s logged %s.",
		     human_duration((uint64_t)(end / MICROS - clue->time / MICROS)).text,
		     BRIEF(clue->node), buf_string(&what));
	}
}

/* Where the scheduler gives no reason, the node's own last fault is the best there is. */
static bool blame_last_fault(struct inquiry *q, struct slice node)
{
	for (enum fault_kind kind = FAULT_PANIC; node.len && kind < FAULT_KINDS; kind++) {
		struct clue *fault = fault_on(q, kind, node, LAST_FAULT_S);

		if (stops_node(kind) || !cite(q, fault))
			continue;
		blame(q, ", just after it logged ");
		describe_fault(&q->verdict->words, fault);
		return true;
	}
	return false;
}

static bool lost_node(const struct inquiry *q)
{
	const struct clue *logged = last_clue(&q->logs, PATTERN_NODE_FAILURE);

	return q->state == STATE_NODE_FAIL || q->state == STATE_BOOT_FAIL ||
	       (logged && is_near_end(q, logged->time, REASON_S));
}

bool rule_node_failure(struct inquiry *q)
{
	if (!lost_node(q))
		return false;

	struct slice node = failed_node(q);
	struct clue *reason = report_on(q, PATTERN_NODE_REASON, node, REASON_S);
	struct clue *silence = report_on(q, PATTERN_NOT_RESPONDING, node, FAULT_S);
	struct clue *reboot = report_on(q, PATTERN_REBOOTED, node, REASON_S);

	q->verdict->root.host = node;
	if (!failed_node_in(&q->logs).len)
		go_by_text(q, JOB_FAILED_NODE);
	if (node.len)
		blame(q, "node %.*s failed", BRIEF(node));
	else
		blame(q, "one of its nodes failed");
	if (q->state == STATE_BOOT_FAIL)
		blame(q, " to boot");
	if (cite(q, reason))
		blame(q, "; it was set down with the reason \"%.*s\"", BRIEF(after_mark(reason)));
	else if (cite(q, reboot))
		blame(q, "; it rebooted unexpectedly");
	else if (cite(q, silence))
		blame(q, "; it was not responding");
	else if (!blame_last_fault(q, node))
		note(q, "No stored line gives the scheduler's reason.");
	cite_pattern(q, PATTERN_NODE_FAILURE);
	cite_root(q, first_clue(&q->logs, PATTERN_NODE_FAILURE));
	note_what_stopped(q, node);
	return true;
}

/* For how long a job that was stopped had printed nothing, if its lines have times; or 0. */
static int64_t silence_before_end(const struct inquiry *q)
{
	const struct clue *last = q->printed.last_words[LAST_WORDS - 1];
	int64_t start = q->numbers[JOB_START];

	if ((q->state != STATE_TIMEOUT && q->state != STATE_CANCELLED) || printed_cause(q) ||
	    !last || start == JOB_UNKNOWN || last->time < start ||
	    is_near_end(q, last->time, FAULT_S))
		return 0;
	return (q->numbers[JOB_END] - last->time) / MICROS;
}

/* How long before the end a fatal Xid can explain the way that the job ended; 0 if it cannot. */
static int64_t xid_reach(const struct inquiry *q)
{
	enum cause cause = printed_cause(q);
	uint64_t waited_ms = (uint64_t)USUAL_TIMEOUT_S * 1000;
	/* Where the record does not count GPUs, only a crash speaks for them. */
	bool has_gpus = cause == CAUSE_CRASH ? q->numbers[JOB_GPUS] != 0 : q->numbers[JOB_GPUS] > 0;

	if (lost_node(q))
		return FAULT_S;
	if (cause == CAUSE_GPU_ERROR || cause == CAUSE_GPU_FAULT ||
	    cause == CAUSE_COLLECTIVE_TIMEOUT ||
	    (cause == CAUSE_NETWORK && q->verdict->failure.proof == PROOF_CONSEQUENCE)) {
		/* A job that hung may have done so for the rest of its time. */
		if (q->state == STATE_TIMEOUT || q->state == STATE_CANCELLED)
			return MAX(q->numbers[JOB_ELAPSED], FAULT_S);
		if (cause != CAUSE_COLLECTIVE_TIMEOUT)
			return FAULT_S;
		number_after(q->printed.root->text, "Timeout(ms)=", &waited_ms);
		return FAULT_S + (int64_t)MIN(waited_ms / 1000, INT32_MAX);
	}
	if (silence_before_end(q))
		return silence_before_end(q) + LAST_FAULT_S;
	if (q->state == STATE_FAILED && has_gpus && !exit_code_cause(q->numbers[JOB_EXIT_CODE]) &&
	    (cause == CAUSE_CRASH || q->verdict->failure.proof <= PROOF_GAVE_UP))
		return LAST_FAULT_S;
	return 0;
}

static bool blame_fault(struct inquiry *q, struct clue *fault, enum cause cause, const char *effect)
{
	int64_t end = q->numbers[JOB_END];

	blame(q, "probably ");
	describe_fault(&q->verdict->words, fault);
	q->verdict->root.cause = cause;
	q->verdict->root.host = fault->node;
	if (end != JOB_UNKNOWN && fault->time / MICROS < end / MICROS)
		note(q, "The node logged it %s before the end%s.",
		     human_duration((uint64_t)(end / MICROS - fault->time / MICROS)).text, effect);
	else
		note(q, "The node logged it as the job ended%s.", effect);
	cite(q, fault);
	cite_printed_error(q);
	cite_root(q, fault);
	return blame(q, " on %.*s", BRIEF(fault->node));
}

bool rule_gpu_fault(struct inquiry *q)
{
	int64_t reach = xid_reach(q);
	struct slice node = lost_node(q) ? failed_node(q) : S("");
	struct clue *fault = fault_on(q, FAULT_XID, node, reach);

	fault = fault ? fault : fault_on(q, FAULT_SXID, node, reach);
	if (!reach || !fault)
		return false;
	if (silence_before_end(q)) {
		if (is_near_end(q, fault->time, silence_before_end(q) - FAULT_S / 3))
			return false;
		blame_fault(q, fault, CAUSE_GPU_FAULT, ", when the job's output stopped");
		cite(q, q->printed.last_words[LAST_WORDS - 1]);
	} else if (lost_node(q)) {
		blame_fault(q, fault, CAUSE_GPU_FAULT, ", and then the node failed");
		cite_pattern(q, PATTERN_NODE_FAILURE);
	} else if (printed_cause(q) == CAUSE_COLLECTIVE_TIMEOUT) {
		blame_fault(q, fault, CAUSE_GPU_FAULT, ", and then a collective timed out");
	} else {
		blame_fault(q, fault, CAUSE_GPU_FAULT,
			    printed_cause(q) ? ", and the job failed with a matching error" : "");
	}
	note_silent_ranks(q);
	return true;
}

/* The kind of fault on a node that would make a job fail as this one did. */
static enum fault_kind fault_to_match(const struct inquiry *q)
{
	enum cause cause = printed_cause(q);
	struct slice words = q->printed.root ? q->printed.root->text : S("");
	const struct step *step;

	if (cause == CAUSE_NETWORK || cause == CAUSE_COLLECTIVE_TIMEOUT)
		return FAULT_LINK;
	if (cause == CAUSE_STORAGE)
		return slice_find(words, S("uota")) || slice_find(words, S("space")) ? FAULT_NONE
										     : FAULT_LUSTRE;
	if (cause == CAUSE_CRASH
		    ? slice_find(words, S("Bus error")) || slice_find(words, S("SIGBUS"))
		    : !cause && fatal_signal(q, &step) == BUS_SIGNAL)
		return FAULT_UNCORRECTED;
	return FAULT_NONE;
}

/* Such a fault is blamed only where the job's own end shows its effect. */
bool rule_node_fault(struct inquiry *q)
{
	static const enum cause causes[FAULT_KINDS] = {
		[FAULT_LINK] = CAUSE_NETWORK,
		[FAULT_LUSTRE] = CAUSE_STORAGE,
		[FAULT_UNCORRECTED] = CAUSE_NODE_FAILURE,
	};
	enum fault_kind kind = fault_to_match(q);
	struct clue *fault = kind ? fault_on(q, kind, S(""), FAULT_S) : NULL;

	return fault &&
	       blame_fault(q, fault, causes[kind], ", and the job failed with a matching error");
}

enum node_need node_rules_need(const struct inquiry *q)
{
	const struct step *step;

	if (lost_node(q) || fault_to_match(q) ||
	    (q->state == STATE_FAILED && fatal_signal(q, &step) == KILL_SIGNAL))
		return NEEDS_ALL_FAULTS;
	return xid_reach(q) ? NEEDS_FATAL_XIDS : NEEDS_NOTHING;
}

static bool is_alike(const struct clue *a, const struct clue *b)
{
	return a->pattern == b->pattern && a->fault.kind == b->fault.kind &&
	       a->fault.code == b->fault.code &&
	       (a->pattern != PATTERN_NODE_REASON || slice_eq(after_mark(a), after_mark(b)));
}

static bool is_told(const struct verdict *v, const struct clue *clue)
{
	vec_each(cited, &v->cited)
		if ((is_alike(*cited, clue) && is_on(*cited, clue->node)) ||
		    (clue->fault.kind == FAULT_OOM_KILL &&
		     (*cited)->pattern == PATTERN_NODE_MEMORY))
			return true;
	vec_each(other, &v->coincided)
		if (is_alike(other->clue, clue))
			return true;
	return false;
}

static void add_coincidence(struct inquiry *q, const struct clue *clue)
{
	AUTO(hostset_release) struct hostset nodes = { 0 };
	int64_t end = q->numbers[JOB_END];
	AUTO_BUF what = { 0 };

	vec_each(other, &q->nodes)
		if (is_alike(*other, clue))
			hostset_add_list(&nodes, (*other)->node);
	hostset_print(&what, &nodes);
	buf_adds(&what, ": ");
	describe_fault(&what, clue);
	if (end != JOB_UNKNOWN && clue->time / MICROS < end / MICROS)
		buf_printf(&what, ", %s before the end",
			   human_duration((uint64_t)(end / MICROS - clue->time / MICROS)).text);
	else if (end != JOB_UNKNOWN)
		buf_adds(&what, ", as the job ended");
	vec_push(&q->verdict->coincided,
		 (struct coincidence){ arena_copy(&q->evidence->arena, buf_slice(&what)), clue });
}

void note_coincidences(struct inquiry *q)
{
	/* The controller's lines, which have no kind of fault, come first. */
	for (enum fault_kind kind = FAULT_NONE; kind < FAULT_KINDS; kind++)
		for (size_t i = q->nodes.len; i--;)
			if (q->nodes.at[i]->fault.kind == kind &&
			    !is_told(q->verdict, q->nodes.at[i]))
				add_coincidence(q, q->nodes.at[i]);
}
