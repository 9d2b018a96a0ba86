/*
 * Follows one output file from its start to its end, and chooses the root of its last failure.
 *
 * error_blocks.h hands it each error as a finding, and each ordinary line as work. Work is the
 * measure of distance: errors with little work between them are one failure, and an error with much
 * work after it is one that the job went on from. Only the first finding of the latest run of each
 * kind is kept, so memory does not grow with the file.
 */
#pragma once

#include "jobs/why/printed_line.h"
#include "jobs/why/wordings.h"

/* How much ordinary output came before some point. */
struct work_done {
	uint64_t lines;
	uint64_t weight; /* a line of progress counts for several */
};

struct output_finding {
	struct printed_place place;
	struct printed_place detail; /* another line of the same message, if it has one */
	struct printed_place sequel; /* the next line of its run that is no repeat of it */
	uint32_t shape;              /* a hash of its letters, which repeats share */
	enum role role;              /* ROLE_WORK if there is no finding */
	enum cause cause;
	int32_t rank;      /* from its label */
	bool is_exception; /* so it gives its own reason, and needs no earlier error for one */
	bool is_chained;   /* it came of the exception before it */
	bool is_chore;     /* cp, ls or the like missed a file, as they do after any failure */
	bool is_setup;     /* a module or an environment did not load, which scripts go on from */
	bool names_rank;   /* in its label or its words */
	/* failure_note() sets the rest. */
	uint32_t own_work; /* the weight of what its rank printed later, up to PROGRESS_WEIGHT */
	uint64_t order;
	struct work_done first, last; /* at it, and at the last of its run */
};

enum finding_kind {
	FOUND_FATAL,
	FOUND_CRASH,
	FOUND_ERROR,
	FOUND_CHORE,
	FOUND_HINT,
	FOUND_CONSEQUENCE,
	FOUND_TEARDOWN,
	FOUND_STOP,
	FOUND_OVER_MEMORY, /* the scheduler's word */
	FOUND_KINDS
};

enum { LAST_WORDS = 2 };

/* What the records say of how a job ended. */
struct job_ending {
	bool has_failed;  /* its own programs ended it */
	enum cause cause; /* as far as its state tells */
};

/* Set `ending`; the rest starts as zero. */
struct failure_tracker {
	struct job_ending ending;
	struct work_done now;
	uint64_t findings;
	uint32_t ranks; /* one more than the highest that was seen */
	bool work_has_labels;
	struct output_finding found[FOUND_KINDS];
	struct output_finding replaced; /* the exception that the fatal one came of */
	/* The latest ordinary lines, the last one last. They stay once a process has given up. */
	struct printed_place last_words[LAST_WORDS];
};

void failure_note_work(struct failure_tracker *t, enum role role, struct printed_place place,
		       int32_t rank);
/* The same for many lines whose ranks are not known. `last` is the last of them. */
void failure_skip_work(struct failure_tracker *t, struct work_done work, struct printed_place last);
void failure_note(struct failure_tracker *t, struct output_finding finding);
/* Whether its processes have been told to stop, so that what they print now comes of that. */
bool failure_is_stopping(const struct failure_tracker *t);
/* For a finding whose message went on: takes its new cause and detail. */
void failure_amend(struct failure_tracker *t, const struct output_finding *finding);

/* How well a root shows a failure, from least to best. */
enum proof {
	PROOF_NONE,
	PROOF_HINT,
	PROOF_GAVE_UP, /* a process gave up, and did not say why */
	PROOF_SOME_ERROR,
	PROOF_CONSEQUENCE,
	PROOF_KNOWN_ERROR,
	PROOF_CRASH,
	PROOF_FATAL,
	PROOF_OVER_MEMORY,
};

/* Any of its findings may be missing. */
struct failure {
	enum proof proof;
	struct output_finding root;
	struct output_finding
		related; /* an error just before it, or the exception that it came of */
	struct output_finding consequence; /* the first */
	struct output_finding teardown;    /* the first */
	struct output_finding stop;        /* the notice that it was told to stop */
	struct output_finding survived;    /* without a root: the last error that it went on from */
	struct printed_place last_words[LAST_WORDS];
};

/* At the end of the file. */
struct failure failure_choose(const struct failure_tracker *t);

/* Whether the cause says more than that a program failed. */
static inline bool cause_is_specific(enum cause cause)
{
	return cause && cause != CAUSE_PROGRAM_ERROR;
}

/* Programs seldom go on after these, whatever they call them. */
static inline bool cause_is_grave(enum cause cause)
{
	return cause == CAUSE_GPU_FAULT || cause == CAUSE_GPU_MEMORY || cause == CAUSE_GPU_ERROR ||
	       cause == CAUSE_MEMORY || cause == CAUSE_STORAGE || cause == CAUSE_LICENCE;
}

/* Distances, as the weight of the work between two things. */
enum {
	PROGRESS_WEIGHT = 8,
	ADJACENT = 5,      /* one message, or an error and the exit that it leads to */
	SAME_FAILURE = 20, /* a progress bar may still redraw itself twice */
	NEARBY = 80,       /* a program may sum up its run after an error */
	FAR = 1000,        /* buffered output may follow a fatal error */
};

/* Whether its rank never worked again, however long the others went on. */
static inline bool left_rank_dead(const struct output_finding *fatal)
{
	return fatal->rank != NO_RANK && fatal->own_work < PROGRESS_WEIGHT;
}

/* In lines: what other ranks may print until they too have to wait for one that has died. */
static inline uint64_t lines_until_stall(const struct failure_tracker *t)
{
	return 200 + 8 * (uint64_t)t->ranks;
}
