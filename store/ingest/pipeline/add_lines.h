/*
 * Puts lines into batches one by one, for input that is not simply the rest of a file: the lines of
 * a store that is rebuilt, which have numbers of their own. fill_batch.h is the quicker way for the
 * rest.
 */
#pragma once

#include "ingest/pipeline/pipeline.h"

struct supplied_line {
	uint64_t number;        /* in its source */
	struct stored_line was; /* in a rebuild */
	bool is_last;           /* of its file */
	bool is_tail;           /* the last, and written without an LF */
};

struct line_supply {
	/* Appends the file's next line with an LF. Not called after the last. */
	int (*next)(void *context, struct buf *text, struct supplied_line *out, struct error *err);
	void *context;
	struct reach reach;  /* what the file's record is to say */
	struct slice header; /* whole lines that the reader sees first, and that are not added */
};

/*
 * Adds the next `wanted` lines, or all if there are fewer. A reader of records is shown later lines
 * until it is done with those; if a record goes on into them, they are added too. *taken counts all
 * that were added, and any others that were supplied must come again in the next call.
 */
int feed_add_lines(struct pipeline *p, struct feed *feed, const struct line_supply *supply,
		   uint64_t wanted, uint64_t *taken, struct error *err);
