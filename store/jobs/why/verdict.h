/*
 * store/jobs/why/ says why one attempt of a job ended as it did. job_explain() gathers three
 * things: log lines that name the job (evidence.h, marked by log_patterns.h), faults on its nodes
 * while it ran (node_fault.h), and the root of the last failure in its output (output_failure.h).
 * The rules of the table in verdict.c are then tried in order, each for certain states, and the
 * first that applies writes the cause and cites its clues. Faults that no rule cited are listed as
 * coincidences. Where nothing explains the end, unusual.h finds lines that the nodes do not usually
 * print. cause.h gives the outcome as one word.
 *
 * The verdict's texts hold the user's words and are not escaped.
 */
#pragma once

#include "jobs/why/evidence.h"
#include "jobs/why/ranks.h"

/* A kind of fault on its nodes that nothing ties to the outcome. */
struct coincidence {
	struct slice what;
	const struct clue *clue; /* the latest */
};

struct verdict {
	bool is_brief; /* set by the caller, if only `root` is wanted */
	struct job_cause root;
	/* A clause, such as "it reached its time limit"; empty if all went well. */
	struct buf words;
	const char *advice; /* what to try, as the object of "Try"; may be NULL */
	struct buf notes;   /* sentences, each ended by LF */
	struct clues cited; /* the most telling first */
	VEC(struct coincidence) coincided;
	struct clue *root_clue; /* among those, the one that shows the cause; may be NULL */
	struct failure failure; /* what its output shows */
	struct rank_table ranks;
	bool unexplained; /* it ended badly, and no line says what lay behind that */
};

/* Whether some ranks gave up waiting, so that those without an error are the ones to look at. */
bool verdict_has_waiting_ranks(const struct verdict *v);

void verdict_release(struct verdict *v);
#define AUTO_VERDICT AUTO(verdict_release) struct verdict

/* For a job without parts. `attempt` counts from 0, and `out` starts as zero. */
int job_explain(struct evidence *e, const struct job *job, uint32_t attempt, struct verdict *out,
		struct error *err);

/* The same for its last attempt, or for the one attempt that it stands for. */
int job_explain_last(struct evidence *e, const struct job *job, struct verdict *out,
		     struct error *err);
