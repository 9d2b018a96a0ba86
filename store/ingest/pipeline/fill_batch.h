/* Reads a file into batches, cutting it at the ends of lines and of its reader's records. */
#pragma once

#include "ingest/source/resume.h"

/*
 * Reads the rest of the input into the batches of mark->feed. If the input fails, sets `problem`
 * and gives 0. With `may_yield` it lets other writers in between, and may give feed_rebind()'s 1.
 */
int feed_pump(struct session *s, struct input *in, struct bookmark *mark, bool may_yield,
	      struct error *problem);
