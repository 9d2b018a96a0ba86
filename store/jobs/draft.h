/* The steps from the claims under one id to its jobs. Private to jobs/. */
#pragma once

#include "jobs/job.h"

/* The bytes that claims were decoded from. Shared. */
struct claim_memory {
	struct shared shared;
	struct arena arena;
	const struct job_facts *last_user; /* for outlines to share */
	VEC(const void *) borrowed;        /* others, whose claims were added */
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

/* One account of an attempt: a record, or what the log lines add up to. */
struct vote {
	const struct job_facts *facts;
	enum claim_rank rank;
	struct slice cluster;
	struct job_claim *claim; /* NULL for the log's */
	bool submitted;          /* the log saw it being submitted, so it is a job's first */
	bool requeued;           /* the log saw it being requeued, whatever its state */
};

struct votes {
	struct vote *at;
	size_t len, cap;
};

/* Adds a vote for each attempt that the log's events tell of. The claims are in order of time. */
void replay_events(const struct claims *claims, struct arena *arena, struct votes *votes);

/* The order of precedence: negative if `left` wins. */
int vote_compare(const void *left, const void *right);
/* Each field from the first of the sorted votes that knows it. */
void votes_merge(const struct vote *votes, size_t count, struct job_facts *out);

/* Of two names, either of which may be missing or cut short. */
bool may_be_equal(struct slice a, struct slice b);
/* False only if both name their user, and differently. */
bool may_be_same_user(const struct job_facts *a, const struct job_facts *b);

/* Sorts the claims, splits them into the jobs that had the id, oldest first, and settles each. */
void claims_to_jobs(struct claims *claims, struct claim_memory *memory, struct jobs *out);

/* Works out a job's steps and facts from its attempts and claims. */
void job_settle(struct job *job);

/* Gives the jobs that share an id their names. */
void jobs_name(struct jobs *jobs);
/* Whether NAME@suffix could mean the job. */
bool job_answers_to(const struct job *job, struct slice suffix);

/* Only the lines and the time of a claim. */
static inline struct job_claim claim_outline(const struct job_claim *held, enum claim_kind kind)
{
	return (struct job_claim){ { kind, .time = held->claim.time, .lines = held->claim.lines,
				     .facts = &no_job_facts },
				   held->line,
				   held->batch_time };
}

/* A copy of half the size, whose texts lie in `memory`. */
struct job *job_outline(const struct job *job, struct claim_memory *memory);

/* A whole array or heterogeneous job, from its parts, which it takes over. */
struct job *job_group(uint64_t number, struct jobs *parts);
