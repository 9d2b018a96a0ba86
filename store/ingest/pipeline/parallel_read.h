/*
 * Lets the workers read a plain file themselves, a range of whole lines for each batch. Ranges are
 * loaded at once and then placed in order, which numbers their lines. One that comes out short, as
 * it has too many lines or the file has changed, voids those that were handed out after it.
 */
#pragma once

#include "ingest/pipeline/batch.h"

struct session;
struct resume;

/*
 * Goes on from `resume` for as long as ranges fill batches, and leaves the rest, with any failure
 * to read, to the caller. The current batch must have no lines. Gives 1 if it has taken that batch,
 * whose text is then dropped.
 */
int ranges_read(struct session *s, struct input *in, struct feed *feed, struct resume *resume);

/* The workers' steps, which do nothing for a batch without a range. */
void batch_load(struct batch *batch);
void batch_place(struct batch *batch);

/* The last two batches of a file are made equal, so that their workers end together. */
static inline size_t even_share(uint64_t bytes_left, size_t limit)
{
	return bytes_left > limit && bytes_left / 2 < limit ? bytes_left / 2 + 1 : limit;
}
