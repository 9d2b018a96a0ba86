#include "fs/views/jobs/job.h"

#include "fs/views/jobs/counters.h"
#include "fs/views/jobs/listing.h"
#include "fs/views/jobs/ownership.h"
#include "fs/views/jobs/why.h"
#include "fs/views/keys/key.h"
#include "fs/views/metrics/metrics.h"
#include "jobs/lines.h"

void job_enter(struct node *child, const struct query *outer, struct job *job)
{
	child->type = &job_dir;
	child->cost += job_cost(job);
	child->scope = job_removal_scope(job);
	node_set_query(child, query_and(shared_hold(outer), job_lines(job)));
	node_set_filter(child, NULL);
	node_set_data(child, job);
}

/* The selection that by-job was named in. */
static const struct query *outer_query(const struct node *dir)
{
	while (dir->type == &job_dir && ((const struct job *)dir->data)->whole)
		dir = dir->parent->parent;
	return dir->parent->query;
}

static int enter_output(const struct node *dir, struct node *child, struct error *err)
{
	const struct job *job = dir->data;
	int known = job_has_output(dir->snapshot, job, err);

	TRY(known);
	if (!known)
		return error_set(err, ENOENT,
				 "no output of job %s is stored; see --pattern and --job",
				 job->name);
	node_set_query(child, job_lines_of_kind(job, CLAIM_OUTPUT));
	/* Its mtime is when the job last printed, so later records and log lines are no input. */
	child->inputs = (struct mtime_inputs){ job->loss_time };
	return 0;
}

static int enter_on_nodes(const struct node *dir, struct node *child, struct error *err)
{
	struct query *query;

	TRY(job_lines_on_nodes(dir->snapshot, dir->data, dir->options->job_slack, &query, err));
	node_set_query(child, query_and(shared_hold(outer_query(dir)), query));
	return 0;
}

static int enter_attempts(const struct node *dir, UNUSED struct node *child, struct error *err)
{
	const struct job *job = dir->data;

	if (job->whole || job->group)
		return error_set(err, ENOENT, "only a single, whole job has attempts");
	return 0;
}

static int attempt_lookup(const struct node *dir, struct slice name, struct node *child,
			  struct error *err)
{
	const struct job *job = dir->data;
	uint64_t number;

	if (!slice_to_u64(name, &number) || !number || number > job->attempts.len)
		return error_set(err, ENOENT, "job %s has no attempt \"%.*s\"; see attempts.tsv",
				 job->name, FMT(name));
	job_enter(child, outer_query(dir->parent), job_attempt(job, (uint32_t)number));
	return 0;
}

static int attempt_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	for (size_t n = 1; n <= ((const struct job *)dir->data)->attempts.len; n++) {
		AUTO_FREE char *name = xprintf("%zu", n);

		TRY(rendering_list(rendering, NODE_DIR, slice_of(name), err));
	}
	return 0;
}

static const struct node_type attempt_dir = {
	NODE_DIR,
	.lookup = attempt_lookup,
	.example = &(const struct entry){ "N/", "the same directory for one attempt, from 1" },
	.render = attempt_list,
};

static const struct entry job_entries[] = {
	{ "why", "how it ended and the likely cause, with the evidence", &job_why_file,
	  .access = ACCESS_LINES },
	{ "summary", "its record, cause and efficiency, and its lines at a glance",
	  &job_summary_file, .access = ACCESS_LINES },
	{ "job.tsv", "its record", &job_table_file, .access = ACCESS_RECORD },
	{ "nodes", "its nodes, one a line", &job_nodes_file, .access = ACCESS_RECORD },
	{ "steps.tsv", "its steps", &job_steps_file, .access = ACCESS_LINES },
	{ "attempts.tsv", "each time that it ran", &job_attempts_file, .access = ACCESS_RECORD },
	{ "output", "what it printed, if that is known", &lines_type, .enter = enter_output,
	  .access = ACCESS_LINES },
	{ "metrics.tsv", "its counters and derived metrics, if it has any", &job_metrics_file,
	  .enter = job_enter_counters, .access = ACCESS_LINES },
	{ "metrics", "the same as metrics/by-job/ID", &job_metrics_dir, .unlisted = true,
	  .enter = job_enter_metrics },
	{ "on-nodes", "the selection of every line from its nodes while it ran", &selection_type,
	  .unlisted = true, .enter = enter_on_nodes },
	{ "ranks.tsv", "each rank's first error, the root first", &job_ranks_file, .unlisted = true,
	  .access = ACCESS_LINES },
	{ "neighbours.tsv", "the jobs that shared its nodes while it ran", &job_neighbours_file,
	  .unlisted = true },
	{ "compare", "its counters beside those of another job", &job_compare_dir, .unlisted = true,
	  .enter = job_enter_counters },
	{ "attempt", "its attempts", &attempt_dir, .unlisted = true, .enter = enter_attempts,
	  .access = ACCESS_RECORD },
	{ 0 },
};

const struct node_type job_dir = {
	.kind = NODE_DIR,
	.entries = job_entries,
	.base = &selection_type,
	.lookup = keys_lookup,
	.owner = job_dir_owner,
	.allows = job_dir_allows,
};
