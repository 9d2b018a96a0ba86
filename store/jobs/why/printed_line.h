/* One line of a job's output as a terminal shows it: a stored line has several if it holds CRs. */
#pragma once

#include "base/buf.h"

enum { NO_RANK = -1 };

/* Where it is stored. Its `len` is 0 if there is none. */
struct printed_place {
	uint64_t line; /* the store's number */
	uint32_t start, len;
};

struct printed_line {
	struct printed_place place;
	struct slice whole;    /* without colours */
	struct slice indented; /* what follows its rank label and time */
	struct slice text; /* that without its indentation; empty if it has no letter or digit */
	struct slice host; /* from its label */
	int32_t rank;      /* from its label, or NO_RANK */
};

/* The result lies in `raw` or in `scratch`, and has no place yet. */
struct printed_line printed_line_of(struct slice raw, struct buf *scratch);

static inline size_t printed_indent(const struct printed_line *line)
{
	return (size_t)(line->text.ptr - line->indented.ptr);
}
