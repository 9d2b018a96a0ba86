/* Reads some of a file's lines to see what its readers make of them, and stores nothing. */
#pragma once

#include "ingest/pipeline/batch.h"

/*
 * Empties the batch, and fills its `lines`, `infos` and `facts` from the start of `text`, which is
 * whole lines. Gives how many bytes the readers are done with. This uses up the feed's readers for
 * those lines, so the file needs another feed to be stored.
 */
size_t feed_try(struct feed *feed, struct slice text, uint64_t first_number, bool ends_file,
		struct batch *batch);
