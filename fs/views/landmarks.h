/*
 * Where some rows of a file start, for a format whose rows must be written to learn their sizes.
 * The pass that finds the file's size notes them. A seek then writes only the few rows after the
 * nearest one, so `tail` is quick and two threads can share a long read.
 */
#pragma once

#include "query/selection.h"

/* Zero has none. */
struct landmarks {
	uint32_t step;     /* in lines of a segment */
	uint64_t *offsets; /* for each span and step, of the next row within the span */
};

struct landmark {
	uint32_t line; /* the row is that of the first selected line from here on */
	uint64_t offset;
};

/* They lie further apart in a selection of very many spans, which bounds their memory. */
struct landmarks landmarks_for(const struct selection *selection);
size_t landmarks_cost(const struct landmarks *l, size_t spans);

/* Notes those of one page. `sizes` is by line % PAGE_LINES, and `offset` is that of the page. */
void landmarks_note(struct landmarks *l, size_t span, const struct lineset *set, uint32_t page,
		    const uint32_t *sizes, uint64_t offset);
/* Takes over those of some spans from landmarks with the same step. */
void landmarks_copy(struct landmarks *l, const struct landmarks *from, size_t first, size_t count);

/* The last one at or before an offset within the span, or else the span's start. */
struct landmark landmark_before(const struct landmarks *l, size_t span, uint64_t offset);
