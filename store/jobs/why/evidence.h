/* Gathers a bounded number of lines that may bear on one attempt of a job. */
#pragma once

#include "db/catalog/source.h"
#include "jobs/job.h"
#include "jobs/why/log_patterns.h"
#include "jobs/why/node_fault.h"
#include "jobs/why/printed_line.h"

/* A fault may be logged just after the end that it caused. */
enum { FAULT_GRACE = 3 * MICROS };

struct clue {
	enum line_author origin;
	enum log_pattern pattern;
	struct node_fault fault; /* for PATTERN_NODE_FAULT */
	bool private;            /* it names another job too, so it is never quoted */
	bool tells_end;          /* its claim is the job's end */
	struct slice text; /* what a terminal would be left showing; only part of a very long one */
	struct slice mark; /* the telling part of the text */
	struct slice source;
	uint64_t number;
	uint64_t line;                /* the store's number for it */
	const struct job_claim *held; /* for a record or a log line that names the job */
	struct slice node;            /* that it is from or about */
	int64_t time;
	int64_t batch_time; /* for the mtime of a file, should the clue come to matter */
};

/* In order of time, then source and number. */
struct clues {
	struct clue **at;
	size_t len, cap;
};

struct known_source {
	uint32_t id;
	struct slice name;
};

/* Set scan.snapshot; the rest starts as zero. Clues last as long as this. */
struct evidence {
	struct scan scan;
	/*
	 * A job's lines lie in a few files, and the next job's lie close by, so the last few scans
	 * are kept.
	 */
	struct scan parked[3];
	struct arena arena;
	struct buf line;
	VEC(struct known_source) sources;
};

void evidence_release(struct evidence *e);
/* Frees the clues so far, before it goes on to another job. */
void evidence_forget(struct evidence *e);

static inline bool attempt_ran(const struct job_facts *attempt)
{
	return attempt->texts[JOB_NODES].len || attempt->numbers[JOB_ELAPSED] > 0 ||
	       attempt->state == STATE_RUNNING || attempt->state == STATE_COMPLETED;
}

/* Turns the scan to the segment of a line of the store. */
int evidence_turn_to(struct evidence *e, uint64_t line, struct error *err);
/* The same, and fills in the clue's source and number. */
int evidence_locate(struct evidence *e, uint64_t line, struct clue *clue, struct error *err);
/* Reads the line that has this number in the store. */
int evidence_read(struct evidence *e, uint64_t line, enum line_author origin, struct clue **out,
		  struct error *err);
/* The same for a line of output. Gives NULL if the place is none. */
int evidence_read_printed(struct evidence *e, struct printed_place place, struct clue **out,
			  struct error *err);
/* SOURCE:LINE, unescaped. */
void clue_add_origin(struct buf *out, const struct clue *clue);
int clue_compare_places(const struct clue *a, const struct clue *b);
void clues_sort(struct clues *clues);

/* 1 if the source has one of the last log lines that name the job, and so is no job's output. */
int evidence_mentions(struct evidence *e, const struct job *job, struct slice source,
		      struct error *err);

enum log_choice {
	LOGS_ALL,
	LOGS_END,     /* those that tell its end */
	LOGS_TELLING, /* those that may say more of its cause than its record does */
};

/* These append. The last log lines that name the attempt. */
int evidence_from_logs(struct evidence *e, const struct job *job, uint32_t attempt,
		       enum log_choice choice, struct clues *out, struct error *err);
/*
 * Faults from and about its nodes while it ran, or only their fatal Xids, without the lines of
 * other jobs.
 */
int evidence_from_nodes(struct evidence *e, const struct job *job, const struct job_facts *attempt,
			bool only_fatal_xids, struct clues *out, struct error *err);

/* A fact of an attempt that a verdict rests on. */
struct ground {
	bool is_text;
	int field; /* an enum job_text, or else an enum job_number */
};

/* Whether the claim says the same of it as the attempt's merged facts do. */
bool claim_gives(const struct job_claim *held, const struct job_facts *facts, struct ground ground);

/* The line of the best record of an attempt, or of a step if that is not NULL. May give NULL. */
int evidence_from_record(struct evidence *e, const struct job *job, uint32_t attempt,
			 const struct step *step, struct clue **out, struct error *err);
/* The same among the attempt's records that give a fact. */
int evidence_for_ground(struct evidence *e, const struct job *job, uint32_t attempt,
			struct ground ground, struct clue **out, struct error *err);
