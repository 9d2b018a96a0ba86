/* Counts each node's jobs, and those that each outage killed. */
#include "base/cancel.h"
#include "nodes/attempts.h"

/* How many seconds before an outage a job that it killed may seem to end. */
enum { EARLY_END = 5 };

static struct surveyed_outage *outage_at(struct node_survey *survey, uint32_t node, int64_t second)
{
	const struct surveyed_node *n = &survey->nodes.at[node];

	for (size_t i = n->outage_count; i--;) {
		struct surveyed_outage *o = &survey->outages.at[n->first_outage + i];

		if (o->outage->start / MICROS <= second + EARLY_END && second <= o->until / MICROS)
			return o;
	}
	return NULL;
}

/* A node that only drains kills nothing, so it is blamed only if none of the job's was down. */
static void blame_outages(const struct node_attempts *attempts, const struct node_attempt *attempt,
			  struct node_survey *survey)
{
	const struct node_list *list = &attempts->lists.at[attempt->list];
	bool is_explained = false;

	for (int must_be_down = 1; must_be_down >= 0 && !is_explained; must_be_down--) {
		for (uint32_t i = 0; i < list->count; i++) {
			uint32_t node = attempts->members.at[list->first_member + i];
			struct surveyed_outage *o = outage_at(survey, node, attempt->end);

			if (!o || o->outage->was_down != must_be_down)
				continue;
			o->jobs_killed++;
			survey->nodes.at[node].jobs_killed++;
			is_explained = true;
		}
	}
}

/* A job with several attempts on a node counts once. Its attempts are neighbours in `all`. */
static void count_jobs(const struct node_attempts *attempts, struct node_survey *survey)
{
	AUTO_FREE uint32_t *counted = xcalloc(2 * survey->nodes.len + 1, sizeof(*counted));
	uint32_t *counted_failed = counted + survey->nodes.len;

	vec_each(attempt, &attempts->all) {
		const struct node_list *list = &attempts->lists.at[attempt->list];

		for (uint32_t i = 0; i < list->count; i++) {
			uint32_t node = attempts->members.at[list->first_member + i];
			struct surveyed_node *n = &survey->nodes.at[node];

			n->jobs += counted[node] != attempt->job + 1;
			counted[node] = attempt->job + 1;
			if (attempt->outcome < OUTCOME_FAILED)
				continue;
			n->failed += counted_failed[node] != attempt->job + 1;
			counted_failed[node] = attempt->job + 1;
			survey_mark(survey, &n->failure_slots, (int64_t)attempt->end * MICROS);
		}
	}
}

int node_attempts_count(const struct node_attempts *attempts, struct node_survey *survey,
			struct error *err)
{
	if (!survey->has_jobs) {
		vec_each(node, &survey->nodes)
			node->jobs = node->failed = node->jobs_killed = NODE_UNKNOWN;
		vec_each(outage, &survey->outages)
			outage->jobs_killed = NODE_UNKNOWN;
		return 0;
	}
	count_jobs(attempts, survey);
	vec_each(attempt, &attempts->all)
		if (attempt->outcome == OUTCOME_NODE_LOST)
			blame_outages(attempts, attempt, survey);
	return cancel_check(err);
}
