/* Codes a page of numbers: a transform that makes them small, then each byte plane packed. */
#pragma once

#include "base/buf.h"

enum coding {
	CODING_PLAIN, /* the distance from the smallest */
	CODING_DELTA, /* the distance from the one before, or plain if that is smaller */
	CODING_IDS, /* for numbers given out in order: the next new one, the same again, or another
		     */
};

/* At most PAGE_LINES values. */
void column_encode(struct buf *out, const uint32_t *values, size_t count, enum coding coding);
bool column_decode(struct slice in, uint32_t *values, size_t count, struct buf *scratch);
