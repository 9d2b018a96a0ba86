/* Reads an input line by line, from where it stands. */
#pragma once

#include "base/buf.h"
#include "ingest/decode/input.h"

/* Set `in`; the rest starts as zero. */
struct line_reader {
	struct input *in;
	struct buf ahead;
	size_t used;
	/* What ended the reading early: a failure of input_read(), or E2BIG at too long a line. */
	struct error problem;
};

void line_reader_release(struct line_reader *r);
#define AUTO_LINE_READER AUTO(line_reader_release) struct line_reader

/* Returns the next line with its LF, if any; empty at the end. Valid until the next call. */
struct slice line_reader_next(struct line_reader *r);

/* Whether it has read all of the input without damage. A file that is cut short counts. */
static inline bool line_reader_is_sound(const struct line_reader *r)
{
	return !r->problem.code || r->problem.code == ENODATA;
}
