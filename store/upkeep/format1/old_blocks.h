/*
 * Format 1 stored strings that differ only in digits as a stencil, with a byte of 128 in place of
 * each such digit, or 129 for a capital. A block's first chunk has single strings and stencils,
 * each ended by LF. Its second has, as text, how many single strings come before each stencil and
 * how many members that has; and then the digits, member after member, two to a byte, the earlier
 * low.
 */
#pragma once

#include "db/segment/chunk.h"

/*
 * Writes a segment of format 1 again with all strings single, and without the indexes of tokens.
 * That is enough to read its lines. `out` starts as zero. Every chunk is read, so that damage gives
 * -EIO wherever it lies.
 */
int respell_segment(struct store *store, const struct segment *old, struct chunk_writer *out,
		    struct error *err);
