#include "jobs/owner.h"

#include "base/calendar.h"
#include "jobs/draft.h"
#include "jobs/joins.h"
#include "jobs/lines.h"
#include "jobs/why/claimed.h"

/* A file's time comes from another clock than the record's, and perhaps another zone. */
#define FILE_SLACK ((int64_t)DAY * MICROS)
#define LINE_SLACK ((int64_t)MINUTE * MICROS)

static bool names_user(const struct job_facts *facts)
{
	return facts->texts[JOB_USER].len || is_known(facts->numbers[JOB_UID]);
}

static uint32_t account_of(const struct job_facts *facts)
{
	return account_find(facts->texts[JOB_USER], facts->numbers[JOB_UID]);
}

static bool is_witness(const struct claim *claim)
{
	return claim->kind == CLAIM_RECORD && claim->rank != RANK_LOG && names_user(claim->facts);
}

/* A name that is cut short, or that only another record gives a uid for, need merely fit. */
static bool agrees(const struct job_facts *facts, uint32_t owner, struct slice name)
{
	uint32_t account = account_of(facts);

	if (account != NO_OWNER || is_known(facts->numbers[JOB_UID]))
		return account == owner;
	return name.len && may_be_equal(facts->texts[JOB_USER], name);
}

static uint32_t recorded_owner(const struct job *job)
{
	uint32_t owner = NO_OWNER;
	struct slice name = { 0 };

	vec_each(held, &job->claims) {
		uint32_t account =
			is_witness(&held->claim) ? account_of(held->claim.facts) : NO_OWNER;

		if (account != NO_OWNER && !name.len) {
			owner = account;
			name = held->claim.facts->texts[JOB_USER];
		}
	}
	vec_each(held, &job->claims)
		if (is_witness(&held->claim) && !agrees(held->claim.facts, owner, name))
			return NO_OWNER;
	return owner;
}

uint32_t job_owner(const struct job *job)
{
	uint32_t owner = recorded_owner(job->whole ? job->whole : job);

	/* Only what logs say of an array as a whole needs no record of its own. */
	vec_each(part, &job->parts)
		if (((*part)->id.kind != PART_NONE || names_user(&(*part)->facts)) &&
		    recorded_owner(*part) != owner)
			return NO_OWNER;
	return owner;
}

static bool is_file(const struct claim *claim)
{
	return claim->kind == CLAIM_OUTPUT || claim->kind == CLAIM_COUNTERS;
}

static bool is_too_early(const struct job *job, int64_t time, int64_t slack)
{
	return time != TIME_NONE && job->first_time != TIME_NONE && time < job->first_time - slack;
}

/* True where times are missing. */
static bool may_be_alive(const struct job *job, int64_t time, int64_t slack)
{
	int64_t end = job->facts.numbers[JOB_END];

	return !is_too_early(job, time, slack) &&
	       (time == TIME_NONE || !is_known(end) || time <= end + slack);
}

struct audit {
	const struct job *job; /* without parts while twins are looked at */
	uint32_t owner;
	struct selection_probe *probe; /* of all its lines */
	enum reach reach;
};

/* A line gives only an id, so it went to one of the jobs that had that id by a guess. */
static bool is_contested(const struct claim *claim, const struct job *job, const struct job *twin)
{
	if (claim->kind == CLAIM_RECORD || !may_be_equal(claim->cluster, twin->cluster))
		return false;
	if (is_file(claim) && !may_be_alive(job, claim->time, FILE_SLACK))
		return true;
	return names_user(&twin->facts) && may_be_alive(twin, claim->time, LINE_SLACK);
}

static int audit_twin(const struct job *twin, void *context, UNUSED struct error *err)
{
	struct audit *a = context;

	if (!twin->attempts.len || job_owner(twin) == a->owner)
		return 0;
	vec_each(held, &a->job->claims)
		if (is_contested(&held->claim, a->job, twin))
			a->reach = REACH_RECORD;
	return 0;
}

static int audit_id(const struct snapshot *snapshot, const struct job *job, struct audit *a,
		    struct error *err)
{
	struct job_key raw = job_key_of(&(struct job_id){ job->raw_id });

	/* A file from before the job is that of an earlier one with its id, known or not. */
	vec_each(held, &job->claims)
		if (is_file(&held->claim) && is_known(job->facts.numbers[JOB_SUBMIT]) &&
		    is_too_early(job, held->claim.time, FILE_SLACK))
			a->reach = REACH_RECORD;
	a->job = job;
	TRY(jobs_at(snapshot, &job->key, audit_twin, a, err));
	if (job->raw_id && job->id.kind != PART_NONE)
		TRY(jobs_at(snapshot, &raw, audit_twin, a, err));
	return 0;
}

/* A log line may name two jobs, but JSON on one line holds the records of all. */
static int audit_named(const struct job_match *match, void *context, struct error *err)
{
	struct audit *a = context;

	if (job_owner(match->job) == a->owner)
		return 0;
	a->reach = MIN(a->reach, REACH_LINES);
	vec_each(held, &match->job->claims) {
		struct line_range lines = { held->line, held->claim.lines };
		int shared = held->claim.kind < CLAIM_MENTION
				     ? selection_probe_count(a->probe, lines, err)
				     : 0;

		TRY(shared);
		if (shared)
			a->reach = REACH_RECORD;
	}
	return 0;
}

static int audit_lines(const struct snapshot *snapshot, const struct job *job, struct audit *a,
		       struct error *err)
{
	AUTO_DROP struct query *query = job_lines(job);
	AUTO_DROP struct selection *lines = NULL;

	TRY(selection_run(query, snapshot, NULL, &lines, err));

	AUTO(selection_probe_release) struct selection_probe probe = { lines };

	a->probe = &probe;

	int status = jobs_named(lines, audit_named, a, err);

	a->probe = NULL;
	return status;
}

int job_reach(const struct snapshot *snapshot, const struct job *job, uint32_t owner,
	      enum reach *out, struct error *err)
{
	struct audit audit = { .owner = owner, .reach = REACH_JOINS };

	job = job->whole ? job->whole : job;
	if (!job->parts.len)
		TRY(audit_id(snapshot, job, &audit, err));
	vec_each(part, &job->parts)
		TRY(audit_id(snapshot, *part, &audit, err));

	/* Few jobs share a line, and the join reads all the claims of a segment. */
	int shared = 0;

	vec_each(held, &job->claims)
		if (!shared)
			shared = lines_are_shared(snapshot, held->line, held->claim.lines, err);
	TRY(shared);
	if (shared)
		TRY(audit_lines(snapshot, job, &audit, err));
	*out = audit.reach;
	return 0;
}
