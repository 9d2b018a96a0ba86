#include "fs/views/jobs/job.h"

#include "base/escape.h"
#include "jobs/lines.h"

static int find(const struct node *dir, struct slice value, struct job **out, struct error *err)
{
	AUTO_BUF name = { 0 };

	unescape_name(&name, value);
	return job_find(dir->snapshot, buf_slice(&name), out, err);
}

static int job_parse(const struct node *dir, struct slice value, struct query **out,
		     struct error *err)
{
	AUTO_DROP struct job *job = NULL;

	TRY(find(dir, value, &job, err));
	*out = job_lines(job);
	return 0;
}

static int job_single(const struct node *dir, struct slice value, struct node *child,
		      struct error *err)
{
	struct job *job;

	TRY(find(dir, value, &job, err));
	job_enter(child, dir->query, job);
	return 0;
}

static int list_job(const struct job *job, void *page, struct error *err)
{
	return page_list(page, NODE_DIR, slice_of(job->name), err);
}

static int job_list(const struct node *dir, struct page *page, struct error *err)
{
	return jobs_each(dir->snapshot, list_job, page, err);
}

const struct key job_key = {
	.name = "job",
	.example = "21",
	.summary = "the lines that name a job, and its record",
	.listed = true,
	.commas = COMMAS_OUTSIDE_BRACKETS,
	.parse = job_parse,
	.single = job_single,
	.single_type = &job_dir,
	.list = job_list,
};
