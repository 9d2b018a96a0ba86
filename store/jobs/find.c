/* Finds a job by any of its names. */
#include "db/source.h"
#include "jobs/load.h"

/* The parts of one array are submitted together, but a log may know only when they started. */
#define SAME_ARRAY ((int64_t)90 * DAY * MICROS)

/* An array can have very many tasks, so those past so many are kept as outlines. */
enum { PARTS_IN_FULL = 64 };

struct wanted {
	struct job_id id;
	struct slice server, suffix;
};

static bool parse(struct slice name, struct wanted *w)
{
	struct slice id;

	w->suffix = name;
	if (slice_cut(&w->suffix, '@', &id) && !w->suffix.len)
		return false;
	if (!job_id_take(&id, &w->id))
		return false;
	w->server = slice_from(id, 1);
	return !id.len || (*id.ptr == '.' && w->server.len);
}

/* PBS cuts its server's name in some places. */
static bool is_wanted(const struct job *job, const struct wanted *w)
{
	return (!w->suffix.len || job_answers_to(job, w->suffix)) &&
	       slice_starts(job->facts.texts[JOB_SERVER], w->server);
}

/* A stray mention does not take the bare id from a job that is known to have existed. */
static bool is_newer(const struct job *a, const struct job *b)
{
	return !a->attempts.len == !b->attempts.len ? a->first_time >= b->first_time
						    : a->attempts.len;
}

static struct job *newest(const struct jobs *jobs, const struct wanted *w)
{
	struct job *best = NULL;

	vec_each(job, jobs) {
		const char *at = strchr((*job)->name, '@');

		if (!is_wanted(*job, w))
			continue;
		if (at && slice_eq(slice_of(at + 1), w->suffix))
			return *job;
		if (!best || is_newer(*job, best))
			best = *job;
	}
	return best;
}

static bool is_same_array(const struct job *a, const struct job *b)
{
	if (a->cluster.len && b->cluster.len && !slice_eq(a->cluster, b->cluster))
		return false;
	return a->first_time == TIME_NONE || b->first_time == TIME_NONE ||
	       llabs(a->first_time - b->first_time) < SAME_ARRAY;
}

/* Whether a job with the bare number is one of its own, and not what a log says of an array. */
static bool stands_alone(const struct job *job, const struct jobs *family)
{
	const int64_t *n = job->facts.numbers;
	int64_t began = INT64_MAX;

	if (job->id.kind != PART_NONE)
		return false;
	vec_each(part, family)
		if ((*part)->id.kind != PART_NONE && is_same_array(*part, job) &&
		    may_be_same_user(&(*part)->facts, &job->facts))
			began = MIN(began, (*part)->first_time);
	if (began == INT64_MAX)
		return true;
	return began != TIME_NONE &&
	       ((is_known(n[JOB_END]) && n[JOB_END] + NEAR_MICROS < began) ||
		(is_known(n[JOB_SUBMIT]) && job->first_time > began + NEAR_MICROS));
}

/* An array has each task once: of the jobs that had a task's id, the one nearest in time. */
static bool has_nearer_twin(const struct jobs *family, size_t at, const struct job *best)
{
	const struct job *job = family->at[at];

	if (job == best || job->first_time == TIME_NONE || best->first_time == TIME_NONE)
		return false;
	for (size_t i = at - job->incarnation;
	     i < family->len && (i <= at || family->at[i]->incarnation); i++) {
		const struct job *twin = family->at[i];

		if (twin->first_time != TIME_NONE && is_same_array(twin, best) &&
		    llabs(twin->first_time - best->first_time) <
			    llabs(job->first_time - best->first_time))
			return true;
	}
	return false;
}

/* Every job whose id starts with the number. `others` is as `elsewhere` in load.h. */
static int load_family(const struct snapshot *snapshot, const struct job_key *key,
		       struct jobs *family, struct jobs *others, struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };
	AUTO_DROP struct claim_memory *memory = claim_memory_new();
	int found;

	claim_walk_open(&walk, snapshot, slice_head(job_key_slice(key), JOB_NUMBER_BYTES));
	while ((found = claim_walk_next(&walk, err)) > 0) {
		AUTO(jobs_release) struct jobs own = { 0 };

		TRY(claim_walk_jobs(&walk, &own, others, err));
		vec_each(job, &own)
			vec_push(family, family->len < PARTS_IN_FULL ? TAKE(*job)
								     : job_outline(*job, memory));
	}
	return found;
}

/* The whole array or heterogeneous job that `best` is a part of, or just that job. */
static struct job *widen(struct job *best, const struct jobs *family, const struct jobs *others)
{
	AUTO(jobs_release) struct jobs parts = { 0 };
	bool has_parts = false;

	if (stands_alone(best, family))
		return shared_hold(best);
	vec_each(job, family) {
		if (!is_same_array(*job, best) || stands_alone(*job, family) ||
		    has_nearer_twin(family, (size_t)(job - family->at), best))
			continue;
		has_parts |= (*job)->id.kind != PART_NONE;
		vec_push(&parts, shared_hold(*job));
	}
	if (!has_parts || parts.len == 1)
		return shared_hold(best);

	struct job *group = job_group(best->id.number, &parts);

	/* The rows of ranges whose tasks have all started belong to no part. */
	vec_each(other, others) {
		if ((*other)->id.number != best->id.number || !is_same_array(*other, best))
			continue;
		vec_each(held, &(*other)->claims)
			vec_push(&group->claims, claim_outline(held, CLAIM_MENTION));
	}
	return group;
}

/* The job of its own that by-job lists under just this name, if there is one. */
static struct job *listed_as(const struct jobs *family, const struct wanted *w)
{
	vec_each(job, family) {
		const char *at = strchr((*job)->name, '@');

		if (slice_eq(at ? slice_of(at + 1) : S(""), w->suffix) && is_wanted(*job, w) &&
		    stands_alone(*job, family))
			return *job;
	}
	return NULL;
}

int job_in_full(const struct snapshot *snapshot, const struct job *job, struct job **out,
		struct error *err)
{
	AUTO(jobs_release) struct jobs jobs = { 0 };

	if (job->outline) {
		TRY(jobs_load(snapshot, &job->key, &jobs, NULL, err));
		if (job->incarnation >= jobs.len)
			return error_set(err, EIO, "job %s reads differently a second time",
					 job->name);
		job = jobs.at[job->incarnation];
	}
	*out = shared_hold(job);
	return 0;
}

static int find_by_number(const struct snapshot *snapshot, const struct wanted *w, struct job **out,
			  struct error *err)
{
	struct job_key key = job_key_of(&w->id);
	AUTO(jobs_release) struct jobs family = { 0 };
	AUTO(jobs_release) struct jobs others = { 0 };
	AUTO(jobs_release) struct jobs by_raw_id = { 0 };

	TRY(load_family(snapshot, &key, &family, &others, err));

	struct job *best = listed_as(&family, w);

	best = best ? best : newest(&family, w);

	/* A name that is listed means that job, even if a task has the number as its raw id. */
	if (best) {
		AUTO_DROP struct job *whole = widen(best, &family, &others);

		return job_in_full(snapshot, whole, out, err);
	}
	if (others.len)
		TRY(jobs_load_with_raw(snapshot, &key, &by_raw_id, err));
	*out = shared_hold(newest(&by_raw_id, w));
	return 0;
}

/* An output that is still empty has no line to tie a claim to, but `tail -f` should find it. */
static int find_by_empty_output(const struct snapshot *snapshot, const struct wanted *w,
				struct job **out, struct error *err)
{
	struct job_key key = job_key_of(&w->id);
	AUTO_SOURCE source = { 0 };
	AUTO_BUF name = { 0 };
	int status = source_tagged(snapshot, job_key_slice(&key), &source, err);

	if (status < 0 || source.lines || w->suffix.len || w->id.kind == PART_RANGE)
		return status == -ENOENT ? 0 : status;
	*out = job_new(NULL);
	(*out)->id = w->id;
	job_settle(*out);
	job_id_print(&name, &w->id);
	(*out)->name = xstrdup(buf_string(&name));
	return 0;
}

static int add_losses(const struct snapshot *snapshot, struct slice prefix, struct job *job,
		      struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_JOB, prefix, prefix);
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0)
		;
	job->loss_time = MAX(job->loss_time, facts_loss_time(facts));
	job->batch_time = MAX(job->batch_time, job->loss_time);
	return found;
}

static int find_losses(const struct snapshot *snapshot, struct job *job, struct error *err)
{
	struct job_key raw = job_key_of(&(struct job_id){ job->raw_id });
	struct slice key = job_key_slice(&job->key);

	if (!snapshot->dead->lines)
		return 0;
	if (job->raw_id && job->id.kind != PART_NONE)
		TRY(add_losses(snapshot, job_key_slice(&raw), job, err));
	return add_losses(snapshot, job->parts.len ? slice_head(key, JOB_NUMBER_BYTES) : key, job,
			  err);
}

int job_find(const struct snapshot *snapshot, struct slice name, struct job **out,
	     struct error *err)
{
	AUTO(jobs_release) struct jobs jobs = { 0 };
	struct wanted w;

	*out = NULL;
	if (!parse(name, &w))
		return error_set(err, ENOENT, "\"%.*s\" is no job id such as 21, 7_2 or 24+1",
				 FMT(name));
	if (w.id.kind == PART_NONE) {
		TRY(find_by_number(snapshot, &w, out, err));
	} else {
		struct job_key key = job_key_of(&w.id);

		TRY(jobs_load(snapshot, &key, &jobs, NULL, err));
		*out = shared_hold(newest(&jobs, &w));
	}
	if (!*out)
		TRY(find_by_empty_output(snapshot, &w, out, err));
	if (!*out)
		return error_set(err, ENOENT, "no job has the id \"%.*s\"", FMT(name));

	int status = find_losses(snapshot, *out, err);

	if (status < 0)
		shared_drop(TAKE(*out));
	return status;
}
