#include "jobs/owner.h"

#include "base/calendar.h"
#include "jobs/assemble.h"
#include "jobs/from_lines.h"
#include "jobs/group.h"
#include "jobs/lines.h"
#include "jobs/why/job_line_set.h"

/* A file's time comes from another clock than the record's, and perhaps another zone. */
#define FILE_SLACK ((int64_t)DAY * MICROS)
#define LINE_SLACK ((int64_t)MINUTE * MICROS)

static bool names_user(const struct job_facts *facts)
{
	return facts->texts[JOB_USER].len || is_known(facts->numbers[JOB_UID]);
}

uint32_t record_account(const struct job_facts *facts)
{
	return account_find(facts->texts[JOB_USER], facts->numbers[JOB_UID]);
}

bool claim_is_open_to(const struct job_claim *held, uint32_t owner)
{
	if (!claim_is_file(&held->claim))
		return author_suits(held->author, owner);
	return held->author.is_public || (owner && held->author.uid == owner);
}

static bool is_witness(const struct job_claim *held)
{
	return claim_is_site_record(held) && held->claim.rank != RANK_LOG &&
	       names_user(held->claim.facts);
}

/* A name that is cut short, or that only another record gives a uid for, need merely fit. */
static bool agrees(const struct job_facts *facts, uint32_t owner, struct slice name)
{
	uint32_t account = record_account(facts);

	if (account != NO_OWNER || is_known(facts->numbers[JOB_UID]))
		return account == owner;
	return name.len && may_be_equal(facts->texts[JOB_USER], name);
}

struct ownership {
	uint32_t owner;
	struct buf name;
};

static void ownership_release(struct ownership *o)
{
	buf_release(&o->name);
}

/* 1 once a record gives both an account and a name. */
static int find_witness(const struct job *job, void *context, UNUSED struct error *err)
{
	struct ownership *o = context;

	vec_each(held, &job->claims) {
		uint32_t account = is_witness(held) ? record_account(held->claim.facts) : NO_OWNER;

		if (account != NO_OWNER && !o->name.len) {
			o->owner = account;
			buf_set(&o->name, held->claim.facts->texts[JOB_USER]);
		}
	}
	return o->name.len > 0;
}

static bool records_agree(const struct job *job, const struct ownership *o)
{
	vec_each(held, &job->claims)
		if (is_witness(held) && !agrees(held->claim.facts, o->owner, buf_slice(&o->name)))
			return false;
	return true;
}

uint32_t recorded_owner(const struct job *job)
{
	AUTO(ownership_release) struct ownership o = { NO_OWNER };

	find_witness(job, &o, NULL);
	return records_agree(job, &o) ? o.owner : NO_OWNER;
}

bool job_is_its_users(const struct job *job)
{
	bool is_witnessed = false;
	bool is_public = true;

	vec_each(held, &job->claims) {
		struct slice user = held->claim.facts->texts[JOB_USER];

		if (is_witness(held) && !may_be_equal(user, job->facts.texts[JOB_USER]))
			return false;
		is_witnessed |= is_witness(held) && slice_eq(user, job->facts.texts[JOB_USER]);
		is_public &= held->author.is_site && claim_is_open_to(held, NO_OWNER);
	}
	return is_witnessed || is_public;
}

/*
 * Only what logs say of an array as a whole needs no record of its own. Those lines may have been
 * kept for the owner of an earlier array with its number.
 */
static int find_dissent(const struct job *part, void *context, UNUSED struct error *err)
{
	const struct ownership *o = context;

	vec_each(held, &part->claims)
		if (!claim_is_open_to(held, o->owner))
			return 1;
	return !records_agree(part, o) ||
	       ((part->id.kind != PART_NONE || names_user(&part->facts)) &&
		recorded_owner(part) != o->owner);
}

int job_owner(const struct snapshot *snapshot, const struct job *job, uint32_t *out,
	      struct error *err)
{
	AUTO(ownership_release) struct ownership o = { NO_OWNER };

	job = job->whole ? job->whole : job;
	TRY(job_each_part(snapshot, job, find_witness, &o, err));

	int dissent = job_each_part(snapshot, job, find_dissent, &o, err);

	TRY(dissent);
	*out = dissent ? NO_OWNER : o.owner;
	return 0;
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

/* Only the site's files can hold another user's text, as withhold.h has taken out the rest. */
struct owner_audit {
	const struct snapshot *snapshot;
	const struct job *job; /* the part whose twins are looked at */
	uint32_t owner;
	struct selection_probe *probe; /* of all its lines */
	enum owner_reach reach;
	bool has_guessed_file; /* whose lines ingest may have tied to other jobs too */
};

/* A line gives only an id, so it went to one of the jobs that had that id by a guess. */
static bool is_contested(const struct claim *claim, const struct job *job, const struct job *twin)
{
	if (claim->kind == CLAIM_RECORD || !may_be_equal(claim->cluster, twin->cluster))
		return false;
	if (claim_is_file(claim) && !may_be_alive(job, claim->time, FILE_SLACK))
		return true;
	return names_user(&twin->facts) && may_be_alive(twin, claim->time, LINE_SLACK);
}

static int audit_twin(const struct job *twin, void *context, UNUSED struct error *err)
{
	struct owner_audit *a = context;

	if (!twin->attempts.len || recorded_owner(twin) == a->owner)
		return 0;
	vec_each(held, &a->job->claims)
		if (held->author.is_site && is_contested(&held->claim, a->job, twin))
			a->reach = REACH_RECORD;
	return 0;
}

static int audit_id(const struct job *job, void *context, struct error *err)
{
	struct owner_audit *a = context;
	struct job_key raw = job_key_of(&(struct job_id){ job->raw_id });

	/* A file from before the job is that of an earlier one with its id, known or not. */
	vec_each(held, &job->claims)
		if (held->author.is_site && claim_is_file(&held->claim) &&
		    is_known(job->facts.numbers[JOB_SUBMIT]) &&
		    is_too_early(job, held->claim.time, FILE_SLACK))
			a->reach = REACH_RECORD;
	vec_each(held, &job->claims)
		a->has_guessed_file |= held->claim.rank == RANK_GUESS;
	a->job = job;
	TRY(jobs_at(a->snapshot, &job->key, audit_twin, a, err));
	if (job->raw_id && job->id.kind != PART_NONE)
		TRY(jobs_at(a->snapshot, &raw, audit_twin, a, err));
	return 0;
}

/* A log line may name two jobs, but JSON on one line holds the records of all. */
static int audit_named(const struct job *job, void *context, struct error *err)
{
	struct owner_audit *a = context;

	if (recorded_owner(job) == a->owner)
		return 0;
	a->reach = MIN(a->reach, REACH_LINES);
	vec_each(held, &job->claims) {
		struct line_range lines = { held->line, held->claim.lines };
		int shared = held->author.is_site && held->claim.kind < CLAIM_MENTION
				     ? selection_probe_count(a->probe, lines, err)
				     : 0;

		TRY(shared);
		if (shared)
			a->reach = REACH_RECORD;
	}
	return 0;
}

static int audit_lines(const struct snapshot *snapshot, const struct job *job,
		       struct owner_audit *a, struct error *err)
{
	AUTO_DROP struct query *query = job_lines(job);
	AUTO_DROP struct selection *lines = NULL;

	TRY(selection_run(query, snapshot, NULL, &lines, err));

	AUTO(selection_probe_release) struct selection_probe probe = { lines };

	a->probe = &probe;

	int status = jobs_in_lines(lines, audit_named, a, err);

	a->probe = NULL;
	return status;
}

int job_reach(const struct snapshot *snapshot, const struct job *job, uint32_t owner,
	      enum owner_reach *out, struct error *err)
{
	struct owner_audit audit = { snapshot, .owner = owner, .reach = REACH_JOINS };
	AUTO_FREE struct line_ranges ranges = { 0 };

	job = job->whole ? job->whole : job;
	TRY(job_each_part(snapshot, job, audit_id, &audit, err));
	job_add_ranges(job, CLAIM_KINDS, &ranges);

	/* Few jobs share a line, and the join reads all the claims of a segment. */
	int shared = audit.has_guessed_file;

	vec_each(range, &ranges)
		if (!shared)
			shared = job_line_set_shares(snapshot, range->first, range->count, err);
	TRY(shared);
	if (shared)
		TRY(audit_lines(snapshot, job, &audit, err));
	*out = audit.reach;
	return 0;
}

void job_gate_release(struct job_gate *gate)
{
	author_finder_release(&gate->authors);
}

int job_gate_admits(struct job_gate *gate, uint64_t line, struct error *err)
{
	const struct snapshot *snapshot = gate->authors.snapshot;
	struct author author;

	if (!store_is_shared(snapshot->store))
		return 1;
	TRY(author_of(&gate->authors, line, &author, err));
	if (!author.is_site && !gate->knows_owner) {
		TRY(job_owner(snapshot, gate->job, &gate->owner, err));
		gate->knows_owner = true;
	}
	return author_suits(author, gate->owner);
}
