#include "fs/views/jobs/job.h"

#include "base/escape.h"
#include "fs/views/jobs/listing.h"
#include "fs/views/keys/key.h"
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

const struct key job_key = {
	.name = "job",
	.example = "21",
	.summary = "the lines that name a job, and its record",
	.listed = true,
	.commas = COMMAS_OUTSIDE_BRACKETS,
	.access = ACCESS_LINES,
	.passable = CHOOSES_LINES,
	.parse = job_parse,
	.single = job_single,
	.single_type = &job_dir,
	.list = jobs_list,
	.chooses = CHOOSES_VALUES,
	.subject = SUBJECT_JOB,
};
