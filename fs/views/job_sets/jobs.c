#include "fs/views/job_sets/jobs.h"

#include "base/escape.h"
#include "fs/views/jobs/job.h"
#include "fs/views/keys/key.h"
#include "fs/views/report/report.h"
#include "job_table/joins.h"
#include "job_table/subject.h"
#include "jobs/accounts.h"

static const struct node_type users_jobs_dir;

int node_job_set(const struct node *node, enum table_depth depth, struct job_set *out,
		 struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	*out = (struct job_set){ node->snapshot, .filter = node->filter,
				 .only_users_own = node_may_be_owned(node) };
	filter_each(step, node->filter)
		depth = step->subject == SUBJECT_CAUSE ? WITH_CAUSES : depth;
	/* Any line may give a job its cause, or take it out of the set. */
	mtime_note((struct mtime_inputs){ node->snapshot->latest_batch, true,
					  node->snapshot->reread_time });
	TRY(job_table_get(node->snapshot, depth, &out->table, err));
	if (!node->query)
		return 0;
	TRY(node_selection(node, &selection, err));
	return jobs_named(out, selection, err);
}

static int list_values(const struct node *dir, enum subject subject, struct rendering *rendering,
		       struct error *err)
{
	AUTO_JOB_SET set = { 0 };
	AUTO_USAGES days = { 0 };

	TRY(node_job_set(dir, subject == SUBJECT_CAUSE ? WITH_CAUSES : RECORDS_ONLY, &set, err));
	if (subject != SUBJECT_TIME)
		return job_set_list_values(&set, subject, rendering, err);
	TRY(usage_per(&set, SUBJECT_TIME, &days, err));
	vec_each(day, &days.list)
		TRY(day->value.len ? rendering_list(rendering, NODE_DIR, day->value, err) : 0);
	return 0;
}

static int stop_at_once(UNUSED struct job_scan *scan, UNUSED void *context,
			UNUSED struct error *err)
{
	return -EEXIST;
}

static int has_any(const struct job_set *set, uint64_t columns, page_visitor *visit, void *context,
		   struct error *err)
{
	int status = job_set_each(set, columns, visit, context, err);

	return status == -EEXIST ? 1 : status;
}

/* The keys check states and causes themselves. A host is known even if it has had no job. */
static int knows_value(const struct node *dir, const struct filter *step, struct error *err)
{
	AUTO_JOB_SET set = { dir->snapshot, .filter = step };

	if (step->subject == SUBJECT_STATE || step->subject == SUBJECT_CAUSE)
		return 1;
	for (uint32_t host = 1; step->subject == SUBJECT_HOST && host < dir->snapshot->host_count;
	     host++)
		if (filter_names(step, intern_text(&dir->snapshot->hosts->names, host)))
			return 1;
	TRY(job_table_get(dir->snapshot, RECORDS_ONLY, &set.table, err));
	return has_any(&set, 0, stop_at_once, NULL, err);
}

/* jobs/by-user/NAME belongs to that user. */
static int enter_narrowed(const struct node *dir, struct node *child, UNUSED struct error *err)
{
	const struct filter *step = child->filter;

	if (!dir->parent->parent->parent && step->subject == SUBJECT_USER && !step->negated &&
	    intern_count(&step->texts) == 1)
		child->type = &users_jobs_dir;
	return 0;
}

static int owner_of_jobs(const struct node *dir, uint32_t *out, UNUSED struct error *err)
{
	*out = account_find(intern_text(&dir->filter->texts, 0), -1);
	return 0;
}

static int stop_at_job(struct job_scan *scan, void *context, UNUSED struct error *err)
{
	const struct job *job = context;
	AUTO_BUF name = { 0 };

	vec_each(row, &scan->chosen) {
		if ((uint64_t)scan->rows.at[TABLE_NUMBER][*row] != job->id.number)
			continue;
		name.len = 0;
		row_add_name(&scan->rows, *row, &name);
		if (job->group || slice_eq(buf_slice(&name), slice_of(job->name)))
			return -EEXIST;
	}
	return 0;
}

/* A whole array is in the set if one of its tasks is. */
static int job_lookup(const struct node *dir, struct slice name, struct node *child,
		      struct error *err)
{
	AUTO_DROP struct job *job = NULL;
	AUTO_JOB_SET set = { 0 };
	AUTO_BUF plain = { 0 };

	unescape_name(&plain, name);
	TRY(job_find(dir->snapshot, buf_slice(&plain), &job, err));
	{
		MTIME_IGNORE; /* the job's files are the same as under the root's by-job */

		TRY(node_job_set(dir->parent, RECORDS_ONLY, &set, err));
	}
	set.numbers = &(struct job_numbers){ job->id.number, job->id.number };

	int found = has_any(&set, NAMING_COLUMNS, stop_at_job, job, err);

	TRY(found);
	if (!found)
		return error_set(err, ENOENT,
				 "job %s is not in this set; by-job lists those that are",
				 job->name);
	job_enter(child, NULL, TAKE(job));
	return 0;
}

static int job_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { 0 };

	TRY(node_job_set(dir->parent, RECORDS_ONLY, &set, err));
	return job_set_list(&set, rendering, err);
}

static int enter_by_job(UNUSED const struct node *dir, struct node *child, UNUSED struct error *err)
{
	node_set_query(child, NULL);
	node_set_filter(child, NULL);
	return 0;
}

static const struct node_type by_job_dir = {
	NODE_DIR,
	.lookup = job_lookup,
	.example =
		&(const struct entry){ "ID/", "the job's directory, as under by-job in the root" },
	.render = job_list,
};

static const struct entry job_set_entries[] = {
	{ "summary", "one screen: jobs, hours, waits, the top causes, users and waste",
	  &job_set_summary_file, .access = ACCESS_RECORD },
	{ "count", "how many jobs there are", &job_set_count_file, .access = ACCESS_RECORD },
	{ "table.tsv", "a row for each job, with its cause and efficiency", &job_set_table_file,
	  .access = ACCESS_RECORD },
	{ "attempts.tsv", "a row for each time that one ran", &job_set_attempts_file,
	  .unlisted = true, .access = ACCESS_RECORD },
	{ "per", "jobs, failures, usage and waits by a key's values", &job_set_per_dir,
	  .unlisted = true, .access = ACCESS_RECORD },
	{ "report.html", "all that and their nodes, on one page with charts", &report_file,
	  .unlisted = true, .access = ACCESS_RECORD },
	{ "by-job", "these jobs", &by_job_dir, .unlisted = true, .enter = enter_by_job,
	  .access = ACCESS_RECORD },
	{ 0 },
};

static const struct chooser job_chooser = { CHOOSES_JOBS, &job_set_dir, list_values, knows_value,
					    enter_narrowed };

const struct node_type job_set_dir = { NODE_DIR, .entries = job_set_entries, .lookup = keys_lookup,
				       .chooser = &job_chooser };

static const struct node_type users_jobs_dir = { NODE_DIR, .base = &job_set_dir,
						 .lookup = keys_lookup, .chooser = &job_chooser,
						 .owner = owner_of_jobs };
