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
