/*
 * store/facts/job has the facts about jobs. A claim (this file) is what one record, log line or
 * file says about a job, and is stored under the job's id (job_id.h). state.h names the states.
 * Readers only make claims; jobs/ weighs them against each other when a job is read, so the order
 * of ingest cannot matter.
 */
#pragma once

#include "base/arena.h"
#include "base/line.h"
#include "facts/job/job_id.h"
#include "facts/job/state.h"

/* The numbers of these enums are stored: add to their ends. */
enum job_text {
	JOB_NAME,
	JOB_USER,
	JOB_ACCOUNT,
	JOB_PARTITION,
	JOB_NODES,  /* a host list in Slurm's form; plain names with commas are one */
	JOB_STEP,   /* of a step: 0, batch, extern; of a request to kill: which tasks, if not all */
	JOB_REASON, /* the scheduler's, such as DependencyNeverSatisfied or TERM_MEMLIMIT */
	JOB_DEPENDENCY, /* afterok:2 */
	JOB_STDOUT,     /* a path, which may be relative or hold a pattern such as %j */
	JOB_SERVER,     /* what follows the point in a PBS id */
	JOB_QOS,
	JOB_STDERR,
	JOB_WORK_DIR, /* only if one of the two paths is relative */
	JOB_FAILED_NODE,
	JOB_CANCELLER, /* the name of the user who asked to kill it */
	JOB_TEXTS
};

enum job_number {
	JOB_SUBMIT, /* these three in microseconds */
	JOB_START,
	JOB_END,
	JOB_ELAPSED, /* seconds */
	JOB_EXIT_CODE,
	JOB_SIGNAL,
	JOB_CPU_TIME,     /* used, in microseconds */
	JOB_MAX_RSS,      /* bytes */
	JOB_CANCELLED_BY, /* a uid */
	JOB_UID,
	JOB_NODE_COUNT,
	JOB_CPUS,
	JOB_MEMORY,     /* bytes allocated or asked for, over all nodes */
	JOB_TIME_LIMIT, /* seconds */
	JOB_ELIGIBLE,   /* when it could first have started, in microseconds */
	JOB_GPUS,       /* allocated, or else asked for, over all nodes */
	JOB_REQ_MEMORY, /* bytes asked for, over all nodes */
	JOB_TASKS,
	JOB_AVE_RSS,        /* bytes, the mean of a step's tasks */
	JOB_TOTAL_RSS,      /* bytes, their sum; for a job, that of its largest step */
	JOB_GPU_UTIL,       /* per cent, summed over a step's GPUs */
	JOB_ENERGY,         /* joules */
	JOB_SLUID,          /* the bits of Slurm's unique id of the attempt (sluid.h) */
	JOB_ORIGINAL_SLUID, /* the one that it had before it was resized */
	JOB_NUMBERS
};

static inline bool job_number_is_time(int number)
{
	return number <= JOB_END || number == JOB_ELIGIBLE;
}

#define JOB_UNKNOWN TIME_NONE

/* An empty text and JOB_UNKNOWN are missing values. Start from a copy of no_job_facts. */
struct job_facts {
	enum job_state state;
	struct slice texts[JOB_TEXTS];
	int64_t numbers[JOB_NUMBERS];
};

extern const struct job_facts no_job_facts;

/* Its start, or else what its end and elapsed time imply, or JOB_UNKNOWN. */
static inline int64_t began_at(int64_t start, int64_t end, int64_t elapsed)
{
	if (start != JOB_UNKNOWN || end == JOB_UNKNOWN || elapsed <= 0 || elapsed > end / MICROS)
		return start;
	return end - elapsed * MICROS;
}

static inline int64_t job_facts_began(const struct job_facts *facts)
{
	const int64_t *n = facts->numbers;

	return began_at(n[JOB_START], n[JOB_END], n[JOB_ELAPSED]);
}

enum claim_kind {
	/* The scheduler's record of one attempt, or of a step. */
	CLAIM_RECORD,
	CLAIM_STEP,
	/* Lines of a file that is the job's: what it printed, or its counters. */
	CLAIM_OUTPUT,
	CLAIM_COUNTERS,
	/*
	 * A log line that names the job. The kinds below it also tell of an event at that line's
	 * time.
	 */
	CLAIM_MENTION,
	CLAIM_SUBMITTED,
	CLAIM_STARTED,    /* with nodes and the like */
	CLAIM_KILL_ASKED, /* with JOB_CANCELLED_BY; it may be only a signal, or be refused */
	CLAIM_KILL_REFUSED,
	CLAIM_ENDED,    /* with the state if the line tells it, and exit code or signal */
	CLAIM_REQUEUED, /* with the state if it tells the cause, such as STATE_NODE_FAIL */
	CLAIM_KINDS
};

/* Where claims disagree and nothing else decides, the earlier of these wins. */
enum claim_rank {
	RANK_SACCT, /* also other schedulers' accounting */
	RANK_JOBCOMP,
	RANK_SCONTROL,
	RANK_CUT, /* a row in which some text is cut short; that text keeps its `+` */
	RANK_LOG,
	RANK_GUESS, /* a file that is the job's only if its records bear that out (output_path.h) */
	RANK_COUNT
};

struct claim {
	enum claim_kind kind;
	enum claim_rank rank;
	struct job_id id;     /* as written; just a number may be a raw id */
	uint64_t raw_id;      /* if the id has a part and this is known; or 0 */
	struct slice cluster; /* --cluster is used where this is empty */
	int64_t time;         /* of the line or file; claim_emit() sets it for records and steps */
	uint32_t lines;       /* how many, ending at the sink's line; 0 is taken as 1 */
	/*
	 * How many of those lines an earlier ingest stored. claim_emit() moves them here from
	 * `lines`.
	 */
	uint32_t earlier_lines;
	const struct job_facts
		*facts; /* May be NULL for claim_emit(), but never is after decoding. */
	/* `time` is the mtime of a dump that has no date. That of a copy may be much too late. */
	bool time_is_mtime;
};

/*
 * FACT_JOB has a claim under the key of its id, and also under that of its raw id. `value` must
 * last as long as the claim, whose facts are put in the arena, or left out if that is NULL.
 */
bool claim_decode(struct slice key, struct slice value, struct arena *arena, struct claim *claim);

/* A claim's mask says which facts follow: its numbers from bit 0, and its texts from this bit. */
enum { CLAIM_FIRST_TEXT = 24 };

/* facts/layouts.c follows the fields that this writes. */
void claim_encode(struct buf *out, const struct claim *claim);
/* Encodes the claim for fewer lines. */
void claim_narrow(const struct claim *decoded, uint32_t lines, struct buf *out);
/*
 * Encodes the claim for those of its lines that stay in a copy. `places[n]` is 0 unless line n
 * stays. Returns false, and writes nothing, if they all do.
 */
bool claim_shorten(struct slice key, struct slice value, uint32_t line, const uint32_t *places,
		   struct buf *out);

/* FACT_JOB_USER has keys alone: the user, a NUL and the job's key. */
