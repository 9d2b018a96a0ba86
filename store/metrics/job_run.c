#include "metrics/job_run.h"

#include "base/mtime_inputs.h"
#include "metrics/job_samples.h"
#include "metrics/values.h"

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

static int add_values(const struct snapshot *snapshot, struct run *run, struct error *err)
{
	AUTO(values_close_p) struct values *values = values_open(snapshot, run);
	AUTO_BUF key = { 0 };
	const struct value *value;
	int found;

	while ((found = values_next(values, &value, err)) > 0) {
		key.len = 0;
		put_metric(&key, value->metric);

		uint32_t id = intern(&run->metrics, buf_slice(&key));

		if (id == run->stats.len)
			vec_push(&run->stats, (struct stats){ 0 });
		if (value->missing)
			run->stats.at[id].missing++;
		else
			stats_add(&run->stats.at[id], &value->number);
		if (value->starts_sample) {
			sole_add(&run->host, value->sample.host);
			sole_add(&run->job, value->sample.job);
		}
	}
	return found;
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
	return add_values(snapshot, out, err);
}
