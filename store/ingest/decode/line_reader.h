/* Reads an input line by line, from where it stands. */
#pragma once

#include "base/buf.h"
#include "ingest/decode/input.h"

/* Set `in`; the rest starts as zero. */
struct line_reader {
	struct input *in;
	struct buf ahead;
	size_t used;
	struct error
		problem; /* what ended it early, as for input_read(); or E2BIG at a long line */
};

void line_reader_release(struct line_reader *r);
#define AUTO_LINE_READER AUTO(line_reader_release) struct line_reader

/* With its LF, unless it is the last. Empty at the end. Valid until the next call. */
struct slice line_reader_next(struct line_reader *r);

/* Whether it has read right all that the input holds. A file that is cut short holds no more. */
static inline bool line_reader_is_sound(const struct line_reader *r)
{
	return !r->problem.code || r->problem.code == ENODATA;
}
