/*
 * Puts the lines of an error together. An error is often a block: a header, a message, stack frames
 * and advice, perhaps in a box. Of those, the message becomes a finding for the tracker (failure.h)
 * and the rest counts for nothing. Each rank's lines are followed apart, since they interleave.
 */
#pragma once

#include "jobs/why/ranks.h"

/* Set the first two; the rest starts as zero. */
struct error_blocks {
	struct failure_tracker tracker;
	struct rank_table *ranks;
	/* How many of the next lines it must be shown, even if their words are ordinary. */
	uint64_t attention;
	VEC(struct error_block) blocks; /* that of lines without a label, and then by rank */
};

void error_blocks_release(struct error_blocks *b);
void error_blocks_read(struct error_blocks *b, const struct printed_line *line,
		       struct meaning meaning);
/* At the end of a file. The next file starts afresh. */
struct failure error_blocks_finish(struct error_blocks *b);
