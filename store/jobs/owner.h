/* Which account owns a job, and how much of what the job shows is surely no other user's. */
#pragma once

#include "jobs/accounts.h"
#include "jobs/job.h"

/* The account that a record names, or NO_OWNER. */
uint32_t record_account(const struct job_facts *facts);
/* The one account that all the site's records of a job name, or NO_OWNER. Not for a whole array. */
uint32_t recorded_owner(const struct job *job);
/* The same for any job, and NO_OWNER if it has a line that is not open to that account. */
int job_owner(const struct snapshot *snapshot, const struct job *job, uint32_t *out,
	      struct error *err);

/*
 * Whether the user that it names may see its record and cause: the site's records give that name,
 * or nothing in it is private. It asks for no account.
 */
bool job_is_its_users(const struct job *job);

/* Whether the claim's lines may be in a job of this user. */
bool claim_is_open_to(const struct job_claim *held, uint32_t owner);

/* Each includes those before it. */
enum owner_reach {
	REACH_RECORD, /* some of its lines may be another user's */
	REACH_LINES,  /* its lines are its own, but one also names another user's job */
	REACH_JOINS,  /* so is every job that its lines name */
};

/* For a job whose owner is `owner`. Reads the claims on its lines, and can be cancelled. */
int job_reach(const struct snapshot *snapshot, const struct job *job, uint32_t owner,
	      enum owner_reach *out, struct error *err);

/*
 * For lines that are found for a job by something else than its claims, such as its nodes and
 * times. Set `job` and `authors.snapshot`; the rest starts as zero.
 */
struct job_gate {
	const struct job *job;
	struct author_finder authors;
	uint32_t owner;
	bool knows_owner;
};

void job_gate_release(struct job_gate *gate);
/* 1 if the store's line is the site's or the job's owner's, or if the store is not shared. */
int job_gate_admits(struct job_gate *gate, uint64_t line, struct error *err);
