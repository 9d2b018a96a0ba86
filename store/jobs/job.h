/*
 * store/jobs/ works out jobs from what the stored lines say about them. The store
 * has claims (facts/job/claim.h), each of which ties a job's id to some lines: an
 * accounting record, a scheduler's message or an output file.
 *
 * A job is built whenever it is asked for. load.c reads the claims under one id, events.c replays
 * the log's messages into records, id_reuse.c sorts the records into attempts and into the
 * different jobs that have had the id, and merge_records.c takes each field from the best record
 * that knows it. The result is a `struct job`, which is shared, immutable and true of one snapshot.
 * On the way, zone_shift.c lines up inputs that were read in different time zones,
 * own_files.h finds the files that the records name, and hearsay.h and withhold.h apply what
 * follows from whose text a claim is (author.h). group.h sums up an array, lines.h leads from a job
 * to its lines, from_lines.h back again, owner.h to its user, and why/ to the cause of its end.
 * job_table/ keeps the results for all jobs.
 */
#pragma once

#include "db/snapshot/removal_log.h"
#include "facts/job/claim.h"
#include "jobs/author.h"

/* How far a claim counts, from most to least. hearsay.h says when it counts less than in full. */
enum claim_weight { WEIGHT_FULL, WEIGHT_DETAIL, WEIGHT_HEARSAY };

/* A claim and where it is stored. */
struct job_claim {
	struct claim claim;
	uint64_t line; /* the store's number for the first of its claim.lines lines */
	int64_t batch_time;
	uint32_t attempt; /* the one that it falls in, from 0 */
	enum claim_weight weight;
	struct slice bytes;   /* as stored; they break ties */
	struct author author; /* for a file, only in a shared store */
	/*
	 * How many seconds were taken from its times, to fit the claim on the line `shifted_to`
	 * (zone_shift.c).
	 */
	int32_t zone_shift;
	uint64_t shifted_to;
};

static inline bool claim_is_file(const struct claim *claim)
{
	return claim->kind == CLAIM_OUTPUT || claim->kind == CLAIM_COUNTERS;
}

static inline bool claim_is_site_record(const struct job_claim *held)
{
	return held->claim.kind == CLAIM_RECORD && held->author.is_site;
}

struct step {
	struct job_facts facts; /* JOB_STEP is its id within the job */
	uint32_t attempt;
};

struct job {
	struct shared shared;
	struct job_id id;
	struct job_key key;
	uint32_t incarnation; /* among the jobs with this id, from 0 for the oldest */
	char *name;           /* as listed: the id, with @ if other jobs have it too */
	uint64_t raw_id;      /* 0 if it is not known */
	struct slice cluster;
	int64_t first_time; /* the earliest known, or TIME_NONE */
	int64_t batch_time; /* of the latest batch that changed its claims or its name */
	/*
	 * From job_find(): the time of the latest batch that removed one of its claims.
	 * `batch_time` covers it too.
	 */
	int64_t loss_time;

	/* The last attempt, with gaps filled from its steps and from earlier attempts. */
	struct job_facts facts;
	VEC(struct job_facts) attempts; /* oldest first; none if only its id is known */
	VEC(struct step) steps;
	VEC(struct job_claim) claims; /* in order of time, untimed ones last */

	/*
	 * Set for a whole array or heterogeneous job. Its facts sum up its parts, and its three
	 * lists are empty.
	 */
	struct job_group *group;
	/* For one attempt of a job: its number from 1, and that job. */
	uint32_t only_attempt;
	const struct job *whole;

	const void *memory; /* a shared object that the texts lie in */
};

/* Finds a job by any name that by-job takes, unescaped. Held for the caller, or -ENOENT. */
int job_find(const struct snapshot *snapshot, struct slice name, struct job **out,
	     struct error *err);

/* The job as far as one attempt goes, from 1. Held for the caller. */
struct job *job_attempt(const struct job *whole, uint32_t number);

/* Borrows the job. A negative result ends the walk, which returns it. */
typedef int job_visitor(const struct job *job, void *context, struct error *err);

/* Every job that by-job lists, in order of key and incarnation, in bounded memory. */
int jobs_each(const struct snapshot *snapshot, job_visitor *visit, void *context,
	      struct error *err);

/* The same for those with some numbers. It notes none as an input of the mtime. */
int jobs_between(const struct snapshot *snapshot, struct job_numbers numbers, job_visitor *visit,
		 void *context, struct error *err);

/*
 * The listed jobs that the claims under one key belong to. A raw id's key leads to the array task
 * that has it, so two keys may lead to one job; its key and incarnation tell.
 */
int jobs_at(const struct snapshot *snapshot, const struct job_key *key, job_visitor *visit,
	    void *context, struct error *err);

static inline bool segment_may_name_jobs(const struct segment *segment)
{
	return segment->sections[SECTION_FACTS + FACT_JOB].chunks ||
	       segment->sections[SECTION_FACTS + FACT_JOB_PATH].chunks;
}

/* Whether a record or a log line in one of the site's own files names it. */
bool job_is_known_to_site(const struct job *job);

/* The lines that may be the job's, or evidence about it. */
struct removal_scope job_removal_scope(const struct job *job);

/* The last moment of an attempt with this end. The end may be in whole seconds, or unknown. */
static inline int64_t window_end(int64_t end)
{
	return end == JOB_UNKNOWN ? INT64_MAX / 2 : end % MICROS ? end : end + MICROS - 1;
}

/* When an attempt held its nodes, ends included. False if it never started or has no nodes. */
bool attempt_window(const struct job_facts *attempt, int64_t *from, int64_t *to);

/* How much processor time it was allocated. */
static inline double core_seconds(const struct job_facts *facts)
{
	return (double)MAX(facts->numbers[JOB_CPUS], 0) *
	       (double)MAX(facts->numbers[JOB_ELAPSED], 0);
}

/* The seconds from one time to the other for an attempt that ran, or JOB_UNKNOWN. */
static inline int64_t job_wait(bool ran, int64_t submit, int64_t start)
{
	return !ran || submit == JOB_UNKNOWN || start == JOB_UNKNOWN ||
			       start / MICROS < submit / MICROS
		       ? JOB_UNKNOWN
		       : start / MICROS - submit / MICROS;
}

/* The share of its memory that all its tasks used together at their peak; negative if not known. */
static inline double memory_efficiency(const struct job_facts *facts)
{
	const int64_t *n = facts->numbers;
	int64_t used = MAX(n[JOB_TOTAL_RSS], n[JOB_MAX_RSS]);

	return used > 0 && n[JOB_MEMORY] > 0 ? (double)used / (double)n[JOB_MEMORY] : -1;
}

/* About how much memory it holds. */
size_t job_cost(const struct job *job);
