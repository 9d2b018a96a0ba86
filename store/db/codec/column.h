/*
 * store/db/codec turns the parts of a segment into few bytes and back, and knows nothing of stores.
 * db/build/ encodes and db/segment/ decodes with it: numbers for each line (this file), rising sets
 * (runs.h), the files that lines came from (extents.h), the patterns of strings
 * (pattern.h) and their variables (variable.h), and any other bytes (pack.h).
 *
 * This file codes a page of numbers: a transform that makes them small, runs where those pay, and a
 * fixed number of bits for each. Where predicted.h is much smaller, which is slower to read, it
 * takes that instead.
 */
#pragma once

#include "db/codec/runs.h"

enum column_form { CODED_DELTAS = 1, CODED_RUNS = 2, CODED_PREDICTED = 4 };

/* From 1 to PAGE_LINES values. */
void column_encode(struct buf *out, const uint32_t *values, size_t count);

/* A page of `count` values, of which at least one is wanted. */
struct page_part {
	uint32_t count;
	struct range wanted;
};

/*
 * Puts the wanted values in their places, and may spoil the others. TEXT_SLACK bytes after `in` may
 * be read. `values` has room for COLUMN_SLACK more than PAGE_LINES.
 */
bool column_decode(struct slice in, uint32_t *values, struct page_part part);
enum { COLUMN_SLACK = 8 };

/* A 0 or 1 for each value below `count`. */
struct value_marks {
	const uint8_t *at;
	uint32_t count;
};

/*
 * Sets the bit of each wanted value that is marked, and perhaps of other marked ones. Runs are
 * judged whole where they can be. False if the page is damaged, or has a value past the marks.
 */
bool column_match(struct slice in, struct page_part part, struct value_marks marks, uint64_t *bits);
