/* From the store's claims to jobs. Private to jobs/. */
#pragma once

#include "facts/facts.h"
#include "jobs/assemble.h"

/* The first record in the site's own files among all jobs and parts with one number. */
struct site_record {
	uint64_t number;
	uint32_t owner; /* only in a shared store */
	bool is_sought, exists, is_of_part;
};

/* Goes through the keys with a prefix, with the claims of one at a time. */
struct claim_walk {
	const struct snapshot *snapshot;
	struct facts *facts;
	struct job_key key;
	struct claims claims;
	struct claims guesses; /* those of RANK_GUESS, which wait for own_files.h */
	struct claim_memory *memory;
	struct fact next;
	bool pending;
	struct claim_walk *raw; /* through the raw ids of parts */
	uint64_t raw_id;        /* the last that was sought */
	struct author_finder authors;
	struct site_record site_record; /* the last that was sought */
};

void claim_walk_open(struct claim_walk *walk, const struct snapshot *snapshot, struct slice prefix);
void claim_walk_release(struct claim_walk *walk);
/* 1 and the next key, or 0 at the end. */
int claim_walk_next(struct claim_walk *walk, struct error *err);
/* The same, but with the claims as they are stored, each at its full weight. */
int claim_walk_read(struct claim_walk *walk, struct error *err);

/* Reads a claim into the walk's memory. It has its author unless it is a file's. */
int claim_walk_decode(struct claim_walk *walk, const struct fact *fact, struct job_claim *out,
		      struct error *err);

/*
 * 1 and the next key's jobs in place of the last one's, or 0 at the end. `own` gets the named jobs
 * that are listed under the key. `elsewhere`, if given, gets the rest, unnamed: parts that have the
 * key as raw id, and outdated ranges.
 */
int claim_walk_next_jobs(struct claim_walk *walk, struct jobs *own, struct jobs *elsewhere,
			 struct error *err);
/* As claim_walk_next_jobs() for one key, but it gives 0 whether or not there are jobs. */
int jobs_load(const struct snapshot *snapshot, const struct job_key *key, struct jobs *own,
	      struct jobs *elsewhere, struct error *err);
/* A key's own jobs, and then the parts that have it as raw id. */
int jobs_load_with_raw(const struct snapshot *snapshot, const struct job_key *key, struct jobs *out,
		       struct error *err);

/* 1 if an earlier dump's range of waiting tasks has none left that is not known in another way. */
int range_is_outdated(const struct snapshot *snapshot, const struct job *range, struct error *err);
/* How many tasks a range such as 1-9:2,20 has. */
uint64_t range_task_count(struct slice range);
