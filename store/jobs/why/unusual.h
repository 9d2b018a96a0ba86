/*
 * Lines on a job's nodes whose wording those nodes had not used in the week before. Only their
 * lines count, never the model of normal lines, so other nodes and `learn` leave the answer alone.
 */
#pragma once

#include "jobs/why/evidence.h"

enum { MOST_UNUSUAL = 3 };

struct unusual {
	struct clue *clues[MOST_UNUSUAL]; /* the most severe first; none is any job's */
	size_t count;
};

/* For the job's last attempt. `out` starts as zero. */
int evidence_unusual(struct evidence *e, const struct job *job, struct unusual *out,
		     struct error *err);
