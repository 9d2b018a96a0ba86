/*
 * store/ingest/overlap finds the lines of a new file that the store has already, as when dumps of a
 * journal or of sacct overlap, or a log has been trimmed at its start. repeats.c chooses the
 * sources to compare with and judges the result, keyed_text.h and stored_lines.h read the two
 * sides, match.h compares them, and new_lines.h gives the rest of the input to the pipeline.
 */
#pragma once

#include "ingest/overlap/keyed_text.h"
#include "ingest/source/likeness.h"

/* The lines of an input that are stored already. A zeroed struct says that there are none. */
struct repeated_lines {
	struct keyed_text text; /* whose lines say whether they are repeats */
	uint64_t count;
	size_t header_lines; /* the first so many are repeats, and the reader needs to see them */
	/* A stored last line without LF, which the line after the repeats may be the whole of. */
	struct buf tail;
	uint64_t tail_line;
};

void repeats_release(struct repeated_lines *r);

/* Looks at the first lines only. The feed is open, and its target is the input's source. */
void repeats_sample(struct session *s, const struct incoming *a, const struct feed *feed,
		    struct repeated_lines *out);
/* The earliest time among the sampled lines, or TIME_NONE. */
int64_t repeats_first_time(const struct repeated_lines *r);

/*
 * Finds the repeats, after repeats_sample(). `is_rewritten` says that the input takes the place of
 * the source's last file, so that any equal line is a repeat; if that file is still there, only a
 * whole stretch of equal lines counts. Gives 1 with the input's problem set if it cannot be read.
 * Leaves the input anywhere.
 */
int repeats_find(struct session *s, const struct incoming *a, const struct feed *feed,
		 bool is_rewritten, struct repeated_lines *out);
