/* Why one attempt of a job ended as it did. Texts hold the user's words and are not escaped. */
#pragma once

#include "jobs/why/evidence.h"

/* A kind of fault on its nodes that nothing ties to the outcome. */
struct coincidence {
	struct slice what;
	const struct clue *clue; /* the latest */
};

struct verdict {
	struct buf
		cause; /* a clause, such as "it reached its time limit"; empty if all went well */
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
