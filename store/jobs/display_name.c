/* Tells apart the jobs that have had one id: ID@CLUSTER, ID@DAY, or ID@DAY with the time. */
#include "base/zone.h"
#include "jobs/assemble.h"

enum suffix { BY_CLUSTER, BY_DAY, BY_TIME, SUFFIXES };

static void put_suffix(struct buf *out, const struct job *job, enum suffix suffix)
{
	if (suffix == BY_CLUSTER) {
		buf_add(out, job->cluster);
	} else if (job->first_time != TIME_NONE) {
		struct civil c = zone_civil(job->first_time / MICROS);

		buf_printf(out, "%04d-%02d-%02d", c.year, c.month, c.day);
		if (suffix == BY_TIME)
			buf_printf(out, "T%02d%02d%02d", c.hour, c.minute, c.second);
	}
}

static bool has_suffix(const struct job *job, enum suffix suffix, struct slice text)
{
	AUTO_BUF own = { 0 };

	put_suffix(&own, job, suffix);
	return own.len && slice_eq(buf_slice(&own), text);
}

/* A cluster's name tells a job apart only from those of other named clusters. */
static bool is_telling(const struct jobs *jobs, const struct job *job, enum suffix suffix,
		       struct slice text)
{
	bool other_cluster = false;

	vec_each(other, jobs) {
		if (*other != job && has_suffix(*other, suffix, text))
			return false;
		other_cluster |=
			*other != job && ((*other)->cluster.len || job->first_time == TIME_NONE);
	}
	return text.len && !slice_has(text, '\0') && (suffix != BY_CLUSTER || other_cluster);
}

static void add_suffix(struct buf *name, const struct jobs *jobs, const struct job *job)
{
	buf_addc(name, '@');

	size_t start = name->len;

	for (enum suffix suffix = 0; suffix < SUFFIXES; suffix++) {
		put_suffix(name, job, suffix);
		if (is_telling(jobs, job, suffix, slice_from(buf_slice(name), start)))
			return;
		name->len = start;
	}
	buf_add_decimal(name, job->incarnation + 1);
}

/* The time of the batch that brought the last of the jobs, and so gave them their suffixes. */
static int64_t last_arrival(const struct jobs *jobs)
{
	int64_t last = 0;

	vec_each(job, jobs) {
		int64_t arrival = (*job)->batch_time;

		vec_each(held, &(*job)->claims)
			arrival = MIN(arrival, held->batch_time);
		last = MAX(last, arrival);
	}
	return last;
}

void display_names_assign(struct jobs *jobs)
{
	int64_t name_time = jobs->len > 1 ? last_arrival(jobs) : 0;

	vec_each(job, jobs) {
		struct buf name = { 0 };

		(*job)->incarnation = (uint32_t)(job - jobs->at);
		(*job)->batch_time = MAX((*job)->batch_time, name_time);
		job_id_print(&name, &(*job)->id);
		if (jobs->len > 1)
			add_suffix(&name, jobs, *job);
		(*job)->name = buf_string(&name);
	}
}

bool job_answers_to(const struct job *job, struct slice suffix)
{
	const char *at = strchr(job->name, '@');

	for (enum suffix kind = 0; kind < SUFFIXES; kind++)
		if (has_suffix(job, kind, suffix))
			return true;
	return at && slice_eq(slice_of(at + 1), suffix);
}
