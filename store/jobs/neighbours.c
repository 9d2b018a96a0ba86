/* From a job to the others that shared its nodes. These need not be hosts of any line. */
#include "base/hostlist.h"
#include "jobs/candidates.h"
#include "jobs/group.h"
#include "jobs/joins.h"
#include "jobs/nodes.h"

struct home {
	const struct job *job;
	match_visitor *visit;
	void *context;

	/* Its nodes. One with a domain is also here as "cn04.", which a bare cn04 looks for. */
	struct interner nodes;
	struct host_intervals stays; /* by their numbers in `nodes` */
	struct host_intervals times;

	struct interval during; /* of the list that is being walked */
	bool met;
	struct buf scratch;
};

static void home_release(struct home *home)
{
	intern_release(&home->nodes);
	vec_release(&home->stays);
	vec_release(&home->times);
	buf_release(&home->scratch);
}

static int add_stay(struct slice name, void *context, UNUSED struct error *err)
{
	struct home *home = context;
	size_t short_len = host_short_name(name).len;

	vec_push(&home->stays, (struct host_interval){ intern(&home->nodes, name), home->during });
	if (short_len < name.len)
		vec_push(&home->stays,
			 (struct host_interval){
				 intern(&home->nodes, slice_head(name, short_len + 1)),
				 home->during });
	return 0;
}

static bool stayed_on(const struct home *home, struct slice name)
{
	uint32_t node = intern_find(&home->nodes, name);

	return node != INTERN_NONE && host_intervals_meet(&home->stays, node, home->during);
}

static int look_at_node(struct slice name, void *context, UNUSED struct error *err)
{
	struct home *home = context;
	struct slice short_name = host_short_name(name);

	if (home->met)
		return 0;
	buf_set(&home->scratch, short_name);
	if (short_name.len == name.len)
		buf_addc(&home->scratch, '.');
	home->met = stayed_on(home, name) || stayed_on(home, buf_slice(&home->scratch));
	return 0;
}

static int shares_node(struct slice nodes, struct interval during, void *context, struct error *err)
{
	struct home *home = context;

	home->during = during;
	home->met = false;
	if (node_list_count(nodes))
		TRY(hostlist_each(nodes, look_at_node, home, err));
	return home->met;
}

static int add_stays(const struct job *job, void *context, struct error *err)
{
	struct home *home = context;

	vec_each(attempt, &job->attempts) {
		if (!attempt_window(attempt, &home->during.first, &home->during.last) ||
		    !node_list_count(attempt->texts[JOB_NODES]))
			continue;
		vec_push(&home->times, (struct host_interval){ 0, home->during });
		TRY(hostlist_each(attempt->texts[JOB_NODES], add_stay, home, err));
	}
	return 0;
}

static bool is_cut_from(struct slice cut, struct slice whole)
{
	return slice_chop(&cut, S("+")) && slice_starts(whole, cut);
}

static bool are_other_clusters(struct slice a, struct slice b)
{
	return a.len && b.len && !slice_eq(a, b) && !is_cut_from(a, b) && !is_cut_from(b, a);
}

static int visit_if_beside(const struct job *other, void *context, struct error *err)
{
	struct home *home = context;
	struct job_match match;
	int shared = 0;

	if (job_has_part(home->job, other) ||
	    are_other_clusters(home->job->cluster, other->cluster))
		return 0;
	vec_each(attempt, &other->attempts) {
		struct interval during;

		if (!shared && attempt_window(attempt, &during.first, &during.last))
			shared = shares_node(attempt->texts[JOB_NODES], during, home, err);
	}
	if (shared <= 0)
		return shared;
	TRY(job_match_lines(other, NULL, &match, err));
	return job_match_visit(&match, home->visit, home->context, err);
}

int jobs_beside(const struct snapshot *snapshot, const struct job *job, match_visitor *visit,
		void *context, struct error *err)
{
	AUTO(home_release) struct home home = { job, visit, context };
	AUTO_CANDIDATES candidates = { snapshot };

	TRY(job_each_part(snapshot, job, add_stays, &home, err));
	host_intervals_merge(&home.stays);
	host_intervals_merge(&home.times);
	TRY(candidates_from_spans(&candidates, &home.times, shares_node, &home, err));
	return candidates_follow(&candidates, visit_if_beside, &home, err);
}
