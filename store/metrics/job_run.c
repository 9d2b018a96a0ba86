#include "metrics/job_run.h"

#include "base/mtime_inputs.h"
#include "metrics/job_samples.h"

static int check_share(const struct run_share *share, const struct job *job, struct error *err)
{
	if (share->ranges.len)
		return 0;
	return error_set(err, ENOENT, "no counters of job %s are stored; see --pattern and --job",
			 job->name);
}

int job_check_run(const struct snapshot *snapshot, const struct job *job, struct error *err)
{
	AUTO_DROP struct run_share *share = NULL;

	TRY(job_samples(snapshot, job, true, &share, err));
	return check_share(share, job, err);
}

static int add_sources(const struct snapshot *snapshot, struct run *run, struct error *err)
{
	AUTO_RUN whole = { 0 };
	MTIME_IGNORE; /* a source that many jobs share goes on growing, but keeps its format */

	vec_each(range, &run->share->ranges) {
		if (run->sources.len && *vec_last(&run->sources) == range->blocks.source)
			continue;
		TRY(run_of_source(snapshot, range->blocks.source, &whole, err));
		vec_push(&run->sources, range->blocks.source);
		run_add_formats(run, buf_slice(&whole.format));
	}
	return 0;
}

int job_run(const struct snapshot *snapshot, const struct job *job, struct run *out,
	    struct error *err)
{
	struct run_share *share;

	run_release(out);
	TRY(job_samples(snapshot, job, false, &share, err));
	out->share = share;
	TRY(check_share(share, job, err));
	out->name = xstrdup(job->name);
	TRY(add_sources(snapshot, out, err));
	return run_recount(snapshot, out, err);
}
