/*
 * Lets a probe turn a file down after a few of its lines. Every file is shown to every reader, and
 * all but one must find that it is not theirs, so that has to be cheap.
 */
#pragma once

#include "base/slice.h"

/*
 * The first nine lines of a head, then lines that lie further and further apart, and the last: some
 * twenty of 64 KiB. A stretch is sure to be met if it has a quarter as many lines as precede it.
 * Blank lines and comments do not count, as any number of them may stand above a table.
 */
struct head_sample {
	struct slice head;  /* what is left of it */
	size_t passed, due; /* lines */
};

/* Set `head`, and leave the rest zero. */
bool head_sample_next(struct head_sample *sample, struct slice *line);

/* Whether a line of the sample passes the test. */
bool head_shows(struct slice head, bool (*test)(struct slice line));
