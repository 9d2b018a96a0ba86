/* Whose a job is, and how much of it is surely no one else's. */
#pragma once

#include "jobs/accounts.h"
#include "jobs/job.h"

/* The one account that all the scheduler's records of it name, or NO_OWNER. */
int job_owner(const struct snapshot *snapshot, const struct job *job, uint32_t *out,
	      struct error *err);

/* Each includes those before it. */
enum owner_reach {
	REACH_RECORD, /* some of its lines may be another user's */
	REACH_LINES,  /* its lines are its own, but one also names another user's job */
	REACH_JOINS,  /* so is every job that its lines name */
};

/* For a job whose owner is `owner`. Reads the claims on its lines, and can be cancelled. */
int job_reach(const struct snapshot *snapshot, const struct job *job, uint32_t owner,
	      enum owner_reach *out, struct error *err);
