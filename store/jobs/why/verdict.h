/*
 * store/jobs/why/ says why one attempt of a job ended as it did. job_explain() first gathers a
 * bounded number of clues (evidence.h): log lines that name the job, the end of its output, and
 * faults on its nodes while it ran. Each clue is marked with the known wording that it has
 * (log_patterns.h). The rules of the table in verdict.c are then tried in order, each for certain
 * states, and the first that applies writes the cause and cites its clues. Faults that no rule
 * cited are listed as coincidences. Where nothing explains the end, unusual.h finds lines that the
 * nodes do not usually print.
 *
 * The verdict's texts hold the user's words and are not escaped.
 */
#pragma once

#include "jobs/why/cause.h"
#include "jobs/why/evidence.h"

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
	struct buf notes;   /* sentences, each ended by LF */
	struct clues cited; /* the most telling first */
	VEC(struct coincidence) coincided;
	bool unexplained; /* it ended badly, and no line says what lay behind that */
};

void verdict_release(struct verdict *v);
#define AUTO_VERDICT AUTO(verdict_release) struct verdict

/* For a job without parts. `attempt` counts from 0, and `out` starts as zero. */
int job_explain(struct evidence *e, const struct job *job, uint32_t attempt, struct verdict *out,
		struct error *err);

/* The same for its last attempt, or for the one attempt that it stands for. */
int job_explain_last(struct evidence *e, const struct job *job, struct verdict *out,
		     struct error *err);
