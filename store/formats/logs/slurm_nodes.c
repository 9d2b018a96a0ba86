#include "formats/logs/slurm_nodes.h"

#include "base/hostlist.h"
#include "formats/logs/common.h"
#include "formats/nodes/values.h"
#include "parse/level.h"

/*
 * The words before and after the nodes' names. `before` is in lower case, and may follow a job's
 * id. The first row that fits counts.
 */
static const struct node_wording {
	const char *before, *after;
	enum node_change change;
	const char *reason;
	enum { THEN_ANYTHING, THEN_NOTHING, THEN_STATE, THEN_REASON } then;
} node_wordings[] = {
	{ "node ", " state set to ", .then = THEN_STATE },
	{ "node ", " reason set to:", NODE_NEW_REASON, .then = THEN_REASON },
	{ "node ", " returned to service", NODE_RETURNED },
	{ "node ", " unexpectedly rebooted", NODE_DOWN, "Node unexpectedly rebooted" },
	{ "node ", " not resumed by ", NODE_DOWN, "ResumeTimeout reached" },
	{ "node ", " not responding, setting DOWN", NODE_DOWN, "Not responding" },
	{ "nodes ", " not responding, setting DOWN", NODE_DOWN, "Not responding" },
	{ "setting node ", " state to INVAL with reason:", NODE_DRAINED, .then = THEN_REASON },
	{ "setting node ", " state to DRAIN with reason:", NODE_DRAINED, .then = THEN_REASON },
	{ "setting node ", " state to ", .then = THEN_STATE },
	{ "down nodes: ", "", NODE_DOWN, .then = THEN_NOTHING },
	{ "epilog failure on host ", ", setting DOWN", NODE_DOWN },
	{ "epilog error on ", ", draining the node", NODE_DRAINED, "Epilog error" },
	{ "prolog or job env setup failure on node ", ", draining the node", NODE_DRAINED,
	  "Prolog or job env setup failure" },
	{ "prolog/epilog failure on nodes ", ", set to state DRAIN", NODE_DRAINED,
	  "Prolog/Epilog failure" },
	{ "duplicate jobid on nodes ", ", set to state DRAIN", NODE_DRAINED, "Duplicate jobid" },
	{ "reboot request queued for nodes ", "", NODE_REBOOTING, .then = THEN_NOTHING },
	{ "node ", " now responding", NODE_RESPONDING },

	{ "node ", " not responding" },
	{ "node ", " rebooted" },
	{ "node ", " appears to have " },
	{ "node ", " has low " },
	{ "node ", " has vanished from configuration" },
	{ "node ", " will be resumed on " },
	{ "nodes ", " not responding" },
	{ "nodes ", " weight set to: " },
	{ "nodes ", " gres set to: " },
	{ "prolog failed on node ", "", .then = THEN_NOTHING },
	{ "prolog/epilog failure on nodes ", "" },
	{ "duplicate jobid on nodes ", "" },
	{ "drain/fail request for node ", " which is " },
	{ "canceling reboot on node ", "", .then = THEN_NOTHING },
	{ "powering down node ", "", .then = THEN_NOTHING },
	{ "powering up node ", "", .then = THEN_NOTHING },
	{ "cleared power_save flag from nodes ", "", .then = THEN_NOTHING },
	{ "invalid node state transition requested for node ", " from=" },
	{ "_slurm_rpc_node_registration node=", ": " },
	{ "on failed node ", "", .then = THEN_NOTHING },
	{ "due to failure of node ", "", .then = THEN_NOTHING },
};

static enum node_change change_to(struct slice state)
{
	struct node_report report = { 0 };

	node_state_read(slice_take_until_space(&state), &report);
	if (report.out)
		return report.out & OUT_DOWN ? NODE_DOWN : NODE_DRAINED;
	return report.kind == REPORT_UP ? NODE_RESUMED : NODE_UNCHANGED;
}

static bool take_nodes(struct slice *in, struct slice *nodes)
{
	size_t n = 0;

	while (n < in->len && (is_word(in->ptr[n]) || slice_has(S("-.[],"), in->ptr[n])))
		n++;
	*nodes = slice_head(*in, n);
	slice_chop(nodes, S(","));
	*in = slice_from(*in, nodes->len);
	return slice_has(*nodes, '[') || slice_has(*nodes, ',') ? host_is_list(*nodes) : nodes->len;
}

static bool read_wording(const struct node_wording *row, struct slice message,
			 struct node_message *out)
{
	struct slice before = slice_of(row->before);
	struct slice rest = slice_from(message, before.len);
	struct slice nodes;

	if (!slice_eq_nocase(slice_head(message, before.len), before) ||
	    !take_nodes(&rest, &nodes) || !slice_skip(&rest, slice_of(row->after)) ||
	    (row->then == THEN_NOTHING && slice_trim(rest).len))
		return false;
	*out = (struct node_message){ nodes,
				      row->then == THEN_STATE ? change_to(rest) : row->change,
				      row->then == THEN_REASON
					      ? slice_trim(rest)
					      : slice_of(row->reason ? row->reason : ""),
				      row->reason };
	return true;
}

struct node_message slurm_node_message(struct slice message)
{
	struct node_message found = { 0 };

	/* Skip the level, the function and a job: `error: job_epilog_complete: JobId=5 `. */
	for (struct slice rest = message;; message = rest) {
		struct slice word = log_take_word(&rest);

		if (!slice_ends(word, S(":")) && !slice_starts(word, S("JobId=")))
			break;
	}
	message = log_unindent(message);
	/* Or what is done to a job: `Killing JobId=21`, `Killing job_id 21`, `requeue job 21`. */
	if (slice_skip(&message, S("Killing ")) || slice_skip(&message, S("requeue "))) {
		if (!slice_skip(&message, S("job_id ")))
			slice_skip(&message, S("job "));
		log_take_word(&message);
		message = log_unindent(message);
	}
	for (size_t i = 0; message.len && i < COUNT_OF(node_wordings); i++)
		if (to_lower(*message.ptr) == *node_wordings[i].before &&
		    read_wording(&node_wordings[i], message, &found))
			break;
	return found;
}

void slurm_message_describe(struct slice message, struct line_info *info)
{
	struct node_message said = slurm_node_message(message);
	enum level marked = level_from_markers(message);

	info->level = marked ? marked : LEVEL_INFO;
	if (said.change == NODE_DOWN || said.change == NODE_DRAINED)
		info->level = MAX(info->level, LEVEL_WARNING);
	if (said.nodes.len) {
		info->host = said.nodes;
		info->host_is_subject = true;
	}
}
