/* Stores an input without its repeats, and notes the whole of it as read. */
#pragma once

#include "ingest/overlap/repeats.h"
#include "ingest/source/resume.h"

/* The input as the pipeline is to see it. */
struct new_lines {
	struct input in;
	struct resume whole; /* where the real input was resumed */
};

void new_lines_release(struct new_lines *n);

/*
 * Makes `out` and changes the bookmark and its feed to fit it. Gives 1 with the input's problem
 * set if the input cannot be read.
 */
int new_lines_open(struct session *s, const struct incoming *a, struct repeated_lines *repeats,
		   struct bookmark *mark, struct new_lines *out);
/* After feed_pump(): changes the bookmark and the file's record back to fit the real input. */
void new_lines_close(struct session *s, const struct incoming *a,
		     const struct repeated_lines *repeats, struct bookmark *mark,
		     const struct new_lines *n);
