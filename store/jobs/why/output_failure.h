/*
 * Reads all that a job printed, and finds its last failure there.
 *
 * Most lines are ordinary, and differ from others only in their variables. A segment stores such
 * lines as one pattern (db/codec/pattern.h), so each pattern is held against the wordings once, and
 * its lines are then only counted. The lines that may matter, and those just after an error, go to
 * error_blocks.h. Each file is followed by itself, and the one with the best root is taken.
 */
#pragma once

#include "jobs/why/evidence.h"
#include "jobs/why/ranks.h"

/* For the job's last attempt, which `ranks` is set up for. `out` starts as zero. */
int output_failure_find(struct evidence *e, const struct job *job, struct job_ending ending,
			struct rank_table *ranks, struct failure *out, struct error *err);
