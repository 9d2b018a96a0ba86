/* Takes samples out of a stored block of values (value.h), and puts such parts together again. */
#pragma once

#include "facts/counter/value_index.h"

struct sample_filter {
	struct slice format;
	bool own_file; /* the block is from a job's own file */
	/* Asked about each sample, before anything is emitted. If none stays, nothing is. */
	bool (*stays)(void *context, const struct sample *sample);
	fact_emitter *emit;
	void *context;
};

/*
 * Emits the block of the samples that stay, with statistics and index entries for it alone. They
 * hold nothing of the others, not even a name. False if the block is damaged.
 */
bool filter_block(const struct sample_filter *filter, struct slice key, struct slice block);

/* Adds another part's samples to a block, in order of their lines. False if either is damaged. */
bool join_blocks(struct buf *block, struct slice more);
