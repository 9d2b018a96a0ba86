/*
 * A file such as cfd-4136.err is a job's output only if a record bears that out (jobs/own_files.h).
 * This finds such a file for a job that has no output, so that `why` can offer it as a lead. It
 * ties nothing, and changes no cause.
 */
#pragma once

#include "jobs/why/cause.h"
#include "jobs/why/evidence.h"

struct untied_output {
	struct slice source; /* empty if there is none */
	enum cause cause;    /* that its text shows, if any */
	struct clue *root;   /* the line that shows it */
};

/*
 * Of several files it gives the one with a failure. In a shared store it gives none, as the file
 * may be another user's.
 */
int untied_output_find(struct evidence *e, const struct job *job, struct untied_output *out,
		       struct error *err);
