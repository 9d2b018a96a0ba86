/*
 * Codes a page of numbers: a transform that makes them small, runs where those pay, and a fixed
 * number of bits for each. Entropy coding is a little smaller and much slower to read.
 */
#pragma once

#include "base/buf.h"

/* From 1 to PAGE_LINES values. */
void column_encode(struct buf *out, const uint32_t *values, size_t count);
/* TEXT_SLACK bytes after `in` may be read. `values` has room for COLUMN_SLACK more than PAGE_LINES.
 */
bool column_decode(struct slice in, uint32_t *values, size_t count);
enum { COLUMN_SLACK = 8 };

/* A 0 or 1 for each value below `count`. */
struct value_marks {
	const uint8_t *at;
	uint32_t count;
};

/*
 * Sets the bit of each of a page's values that is marked. Runs are judged whole where they can be.
 * False if the page is damaged, or has a value past the marks.
 */
bool column_match(struct slice in, size_t count, struct value_marks marks, uint64_t *bits);
