/*
 * Lets a probe turn a file down after a few of its lines. Every file is shown to every reader, and
 * all but one must find that it is not theirs, so that has to be cheap.
 */
#pragma once

#include "base/slice.h"

/*
 * The first lines of a head, and then lines that lie further and further apart: some twenty of
 * 64 KiB. A stretch is sure to be met if it is half as long as all that precedes it.
 */
struct head_sample {
	struct slice head;
	size_t offset;
	size_t taken; /* a blank or indented line counts for less */
};

/* Set `head`, and leave the rest zero. */
bool head_sample_next(struct head_sample *sample, struct slice *line);

/* Whether a line of the sample passes the test. */
bool head_shows(struct slice head, bool (*test)(struct slice line));
