/* The rules for faults of the job's nodes, and what only coincided with it. */
#include <inttypes.h>

#include "base/hostlist.h"
#include "base/hostset.h"
#include "jobs/nodes.h"
#include "jobs/why/inquiry.h"
#include "jobs/why/phrases.h"

enum {
	BUS_SIGNAL = 7,
	REASON_S = 10, /* the controller gives its reason as it ends the job */
	LAST_FAULT_S = 60,
	FAULT_S = 900, /* it takes minutes to give up on a node, and a library on its peers */
};

static const struct {
	enum log_pattern symptom; /* in a job's output, which ties the fault to its failure */
	bool stops_node;
} faults[FAULT_KINDS] = {
	[FAULT_PANIC] = { .stops_node = true },
	[FAULT_XID] = { PATTERN_GPU_SYMPTOM },
	[FAULT_UNCORRECTED] = { PATTERN_BUS_ERROR, true },
	[FAULT_LINK] = { PATTERN_NETWORK_SYMPTOM },
	[FAULT_LUSTRE] = { PATTERN_IO_SYMPTOM },
	[FAULT_SXID] = { PATTERN_GPU_SYMPTOM },
	[FAULT_SHUTDOWN] = { .stops_node = true },
};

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
	return node.len ? node : failed_node_in(&q->output);
}

static void note_what_stopped(struct inquiry *q, struct slice node)
{
	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
		struct clue *clue =
			faults[kind].stops_node ? fault_on(q, kind, node, FAULT_S) : NULL;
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

		if (faults[kind].stops_node || !cite(q, fault))
			continue;
		blame(q, ", just after it logged ");
		describe_fault(&q->verdict->words, fault);
		return true;
	}
	return false;
}

bool rule_node_failure(struct inquiry *q)
{
	const struct clue *logged = last_clue(&q->logs, PATTERN_NODE_FAILURE);

	if (q->state != STATE_NODE_FAIL && q->state != STATE_BOOT_FAIL &&
	    !(logged && is_near_end(q, logged->time, REASON_S)))
		return false;

	struct slice node = failed_node(q);
	struct clue *reason = report_on(q, PATTERN_NODE_REASON, node, REASON_S);
	struct clue *silence = report_on(q, PATTERN_NOT_RESPONDING, node, FAULT_S);
	struct clue *reboot = report_on(q, PATTERN_REBOOTED, node, REASON_S);

	q->verdict->root.host = node;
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
	note_what_stopped(q, node);
	return true;
}

/* A fault is blamed only where the job's own end shows its effect. */
bool rule_node_fault(struct inquiry *q)
{
	const struct step *step;

	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
		enum log_pattern symptom = faults[kind].symptom;
		struct clue *fault = symptom ? fault_on(q, kind, S(""), FAULT_S) : NULL;
		struct clue *effect = fault ? last_clue(&q->output, symptom) : NULL;

		if (!fault || !(effect || (symptom == PATTERN_BUS_ERROR &&
					   fatal_signal(q, &step) == BUS_SIGNAL)))
			continue;
		blame(q, "probably ");
		describe_fault(&q->verdict->words, fault);
		note(q, "The node logged it shortly before the job failed with a matching error.");
		cite(q, fault);
		cite(q, effect);
		return blame(q, " on %.*s", BRIEF(fault->node));
	}
	return false;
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
