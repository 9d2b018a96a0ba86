/* The steps from the claims under one id to its jobs. Private to jobs/. */
#pragma once

#include "base/hostset.h"
#include "jobs/job.h"

/* The bytes that claims were decoded from. Shared. */
struct claim_memory {
	struct shared shared;
	struct arena arena;
	VEC(const void *) borrowed; /* others, whose claims were added */
};

struct claim_memory *claim_memory_new(void);

struct claims {
	struct job_claim *at;
	size_t len, cap;
};

struct jobs {
	struct job **at;
	size_t len, cap;
};

void jobs_release(struct jobs *jobs);
struct job *job_new(const void *memory);

/* Clocks and log lines lag records by up to this. */
#define NEAR_MICROS ((int64_t)2 * MICROS)

static inline bool is_known(int64_t number)
{
	return number != JOB_UNKNOWN;
}

static inline bool is_near(int64_t a, int64_t b)
{
	return is_known(a) && is_known(b) && llabs(a - b) < NEAR_MICROS;
}

static inline void add_known(int64_t *sum, int64_t value)
{
	if (is_known(value) && __builtin_add_overflow(is_known(*sum) ? *sum : 0, value, sum))
		*sum = INT64_MAX;
}

/* Fills in what stays the same from one attempt to the next. */
void facts_inherit(struct job_facts *facts, const struct job_facts *earlier);
/* Fills in what follows from the other fields. */
void facts_fill_gaps(struct job_facts *facts);

/*
 * What one source says of an attempt or step: a scheduler's record, or what the log lines add up
 * to.
 */
struct ranked_record {
	const struct job_facts *facts;
	enum claim_rank rank;
	struct slice cluster;
	struct job_claim *claim; /* NULL for the log's */
	bool submitted;          /* the log saw it being submitted, so it is a job's first */
	bool requeued;           /* the log saw it being requeued, whatever its state */
};

struct ranked_records {
	struct ranked_record *at;
	size_t len, cap;
};

/* Adds a record for each attempt that the log's events tell of. The claims are in order of time. */
void replay_events(const struct claims *claims, struct arena *arena,
		   struct ranked_records *records);

/* The order of precedence: negative if `left` wins. */
int ranked_record_compare(const void *left, const void *right);
/* Each field from the first of the sorted records that knows it. */
void merge_records(const struct ranked_record *records, size_t count, struct job_facts *out);

/* Whether two names may be the same, given that either may be missing or cut short. */
bool may_be_equal(struct slice a, struct slice b);
/* False only if both name their user, and differently. */
bool may_be_same_user(const struct job_facts *a, const struct job_facts *b);

/* The order of a job's claims. */
int job_claim_compare(const void *left, const void *right);
/* Moves the claims of inputs that are a time zone apart from the best one. False if none moved. */
bool undo_zone_shifts(struct claims *claims, struct arena *arena);

/* Sorts the claims, splits them into the jobs that had the id, oldest first, and settles each. */
void claims_to_jobs(struct claims *claims, struct claim_memory *memory, struct jobs *out);

/* Works out a job's steps and facts from its attempts and claims. */
void job_settle(struct job *job);

/* The least of all its times, or INT64_MAX. */
int64_t job_earliest(const struct job *job);

/* Gives the jobs that share an id their names. */
void display_names_assign(struct jobs *jobs);
/* Whether NAME@suffix could mean the job. */
bool job_answers_to(const struct job *job, struct slice suffix);

/* A whole array or heterogeneous job while its parts are added, in order. It keeps none of them. */
struct group_draft {
	const struct snapshot *snapshot;
	struct job *job;
	struct arena *arena; /* the job's */
	struct hostset nodes;
};

void group_draft_open(struct group_draft *draft, const struct snapshot *snapshot, uint64_t number);
void group_draft_release(struct group_draft *draft);
/* An alias is another part under the bare number, so it adds to no total. */
void group_add_part(struct group_draft *draft, const struct job *part, bool is_alias);
/* Adds only the lines of a job that is no part. */
void group_add_mentions(struct group_draft *draft, const struct job *other);
/* Held for the caller. */
struct job *group_finish(struct group_draft *draft);
void group_free(struct job_group *group);
