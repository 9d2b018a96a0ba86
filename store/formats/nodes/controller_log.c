#include "formats/nodes/controller_log.h"

#include "formats/logs/slurm_nodes.h"
#include "formats/nodes/values.h"

static const struct {
	enum report_kind kind;
	unsigned out;
} meanings[] = {
	[NODE_UNCHANGED] = { REPORT_NAMED },        [NODE_DOWN] = { REPORT_OUT, OUT_DOWN },
	[NODE_DRAINED] = { REPORT_OUT, OUT_DRAIN }, [NODE_RESUMED] = { REPORT_UP },
	[NODE_RETURNED] = { REPORT_RETURNED },      [NODE_NEW_REASON] = { REPORT_REASON },
	[NODE_REBOOTING] = { REPORT_REBOOT },       [NODE_RESPONDING] = { REPORT_NAMED },
};

void controller_log_read(struct slice message, int64_t time, struct sink *sink)
{
	struct node_message said = slurm_node_message(message);

	/* Even a start or a response counts, as it shows that the store has this log. */
	if (time == TIME_NONE ||
	    (!said.change && !slice_ends(message, S("Running as primary controller"))))
		return;

	struct node_report report = node_report_at(WITNESS_LOG, time);

	report.kind = meanings[said.change].kind;
	report.out = meanings[said.change].out;
	report.nodes = said.nodes;
	report.reason = said.reason;
	report.reason_yields = said.reason_is_implied;
	node_report_emit(sink, &report);
}
