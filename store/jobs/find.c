/* Finds a job by any of its names. */
#include "base/calendar.h"
#include "base/mtime_inputs.h"
#include "db/catalog/source.h"
#include "jobs/group.h"
#include "jobs/load.h"

/* The parts of one array are submitted together, but a log may know only when they started. */
#define SAME_ARRAY ((int64_t)90 * DAY * MICROS)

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

static struct slice suffix_of(const struct job *job)
{
	const char *at = strchr(job->name, '@');

	return slice_of(at ? at + 1 : "");
}

static bool has_suffix(const struct job *job, const struct wanted *w)
{
	return w->suffix.len && slice_eq(suffix_of(job), w->suffix);
}

/* The first job with just that suffix wins, and else the newest that answers to the name. */
static struct job *newest(struct job *best, const struct jobs *jobs, const struct wanted *w)
{
	vec_each(job, jobs) {
		if (best && has_suffix(best, w))
			break;
		if (is_wanted(*job, w) && (!best || has_suffix(*job, w) || is_newer(*job, best)))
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

/* A job that has the bare number as its id. */
struct bare_job {
	struct job *job;
	int64_t began; /* the first of the parts that may be its own, or INT64_MAX */
	bool is_alias;
};

/* What one walk finds of the jobs whose ids start with a number. */
struct job_family {
	const struct snapshot *snapshot;
	struct slice number;
	VEC(struct bare_job) bare; /* by incarnation */
	struct job *best;
	bool has_others; /* as `elsewhere` in load.h */
};

static void family_release(struct job_family *family)
{
	vec_each(bare, &family->bare)
		shared_drop(bare->job);
	vec_release(&family->bare);
	shared_drop(family->best);
}

/* Whether the part may have the number as its raw id, and no outcome is lost by believing so. */
static bool may_be_alias(const struct job *bare, const struct job *part)
{
	enum job_state state = bare->facts.state;

	if (part->raw_id && part->raw_id != bare->id.number)
		return false;
	return !state || state == part->facts.state ||
	       (part->facts.state && !state_is_finished(state));
}

/* The bare number's key comes before those of parts. */
static void family_note(struct job_family *family, struct job *job)
{
	if (job->id.kind == PART_NONE) {
		vec_push(&family->bare, (struct bare_job){ shared_hold(job), INT64_MAX });
		return;
	}
	vec_each(bare, &family->bare) {
		if (!is_same_array(job, bare->job) ||
		    !may_be_same_user(&job->facts, &bare->job->facts))
			continue;
		bare->began = MIN(bare->began, job->first_time);
		bare->is_alias |= may_be_alias(bare->job, job);
	}
}

static int family_survey(struct job_family *family, const struct wanted *w, struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };
	AUTO(jobs_release) struct jobs own = { 0 };
	AUTO(jobs_release) struct jobs others = { 0 };
	int found;

	claim_walk_open(&walk, family->snapshot, family->number);
	while ((found = claim_walk_next_jobs(&walk, &own, &others, err)) > 0) {
		family->has_others |= others.len > 0;
		vec_each(job, &own)
			family_note(family, *job);

		AUTO_DROP struct job *former = family->best;

		family->best = shared_hold(newest(former, &own, w));
	}
	return found;
}

/* Whether a job with the bare number is a job in itself, not just what a log says of an array. */
static bool stands_alone(const struct job *job, const struct job_family *family)
{
	const int64_t *n = job->facts.numbers;

	if (job->id.kind != PART_NONE || job->incarnation >= family->bare.len)
		return false;

	int64_t began = family->bare.at[job->incarnation].began;

	if (began == INT64_MAX)
		return true;
	return began != TIME_NONE &&
	       ((is_known(n[JOB_END]) && n[JOB_END] + NEAR_MICROS < began) ||
		(is_known(n[JOB_SUBMIT]) && job->first_time > began + NEAR_MICROS));
}

/* An array has each task once: of the jobs that had a task's id, the one nearest in time. */
static bool has_nearer_twin(const struct job *job, const struct jobs *twins, const struct job *best)
{
	if (job->first_time == TIME_NONE || best->first_time == TIME_NONE)
		return false;
	vec_each(twin, twins)
		if ((*twin)->first_time != TIME_NONE && is_same_array(*twin, best) &&
		    llabs((*twin)->first_time - best->first_time) <
			    llabs(job->first_time - best->first_time))
			return true;
	return false;
}

static bool is_alias(const struct job *job, const struct job_family *family)
{
	return job->id.kind == PART_NONE && job->incarnation < family->bare.len &&
	       family->bare.at[job->incarnation].is_alias;
}

static int gather_parts(const struct job_family *family, struct group_draft *draft,
			struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };
	const struct job *best = family->best;
	AUTO(jobs_release) struct jobs own = { 0 };
	AUTO(jobs_release) struct jobs others = { 0 };
	int found;

	claim_walk_open(&walk, family->snapshot, family->number);
	while ((found = claim_walk_next_jobs(&walk, &own, &others, err)) > 0) {
		vec_each(job, &own)
			if (is_same_array(*job, best) && !stands_alone(*job, family) &&
			    !has_nearer_twin(*job, &own, best))
				group_add_part(draft, *job, is_alias(*job, family));
		/* The rows of ranges whose tasks have all started belong to no part. */
		vec_each(other, &others)
			if ((*other)->id.number == best->id.number && is_same_array(*other, best))
				group_add_mentions(draft, *other);
	}
	return found;
}

/* The whole array or heterogeneous job that the best is a part of, or just that job. */
static int widen(const struct job_family *family, struct job **out, struct error *err)
{
	AUTO(group_draft_release) struct group_draft draft = { 0 };
	bool is_group = false;

	if (!stands_alone(family->best, family)) {
		group_draft_open(&draft, family->snapshot, family->best->id.number);
		TRY(gather_parts(family, &draft, err));

		const struct job_group *group = draft.job->group;

		is_group =
			group->parts.len > 1 &&
			job_key_id(job_key_slice(&vec_last(&group->parts)->key)).kind != PART_NONE;
	}
	*out = is_group ? group_finish(&draft) : shared_hold(family->best);
	return 0;
}

/* The job that by-job lists under exactly this name, if there is one. */
static struct job *listed_as(const struct job_family *family, const struct wanted *w)
{
	vec_each(bare, &family->bare)
		if (slice_eq(suffix_of(bare->job), w->suffix) && is_wanted(bare->job, w) &&
		    stands_alone(bare->job, family))
			return bare->job;
	return NULL;
}

static int find_by_number(const struct snapshot *snapshot, const struct wanted *w, struct job **out,
			  struct error *err)
{
	struct job_key key = job_key_of(&w->id);
	AUTO(family_release)
	struct job_family family = { snapshot, slice_head(job_key_slice(&key), JOB_NUMBER_BYTES) };
	AUTO(jobs_release) struct jobs by_raw_id = { 0 };

	TRY(family_survey(&family, w, err));
	/* A name that is listed means that job, even if a task has the number as its raw id. */
	*out = shared_hold(listed_as(&family, w));
	if (*out)
		return 0;
	if (family.best)
		return widen(&family, out, err);
	if (family.has_others)
		TRY(jobs_load_with_raw(snapshot, &key, &by_raw_id, err));
	*out = shared_hold(newest(NULL, &by_raw_id, w));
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
	return add_losses(snapshot, job->group ? slice_head(key, JOB_NUMBER_BYTES) : key, job, err);
}

static int find_named(const struct snapshot *snapshot, struct slice name, struct job **out,
		      struct error *err)
{
	AUTO(jobs_release) struct jobs jobs = { 0 };
	struct wanted w;
	/* The job's batch_time covers its claims and, through find_losses(), the dead ones. */
	MTIME_IGNORE;

	*out = NULL;
	if (!parse(name, &w))
		return error_set(err, ENOENT, "\"%.*s\" is no job id such as 21, 7_2 or 24+1",
				 FMT(name));
	if (w.id.kind == PART_NONE) {
		TRY(find_by_number(snapshot, &w, out, err));
	} else {
		struct job_key key = job_key_of(&w.id);

		TRY(jobs_load(snapshot, &key, &jobs, NULL, err));
		*out = shared_hold(newest(NULL, &jobs, &w));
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

int job_find(const struct snapshot *snapshot, struct slice name, struct job **out,
	     struct error *err)
{
	TRY(find_named(snapshot, name, out, err));
	mtime_note_batch((*out)->batch_time);
	return 0;
}
