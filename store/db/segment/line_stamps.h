/*
 * A number for each line of a segment that seldom changes from one line to the next. It may
 * rise or fall. Only merging and rebuilding make it change at all, so most segments have it in
 * their descriptor alone.
 */
#pragma once

#include "db/segment/chunk.h"

struct line_step {
	uint32_t start; /* the first line with this value */
	uint64_t value;
};

/* Zero is empty. */
struct line_steps {
	struct shared shared;
	VEC(struct line_step) list;
};

/* Lines come in rising order. */
void steps_add(struct line_steps *steps, uint32_t line, uint64_t value);
/* Writes the section if there is more than one step. */
void steps_write(const struct line_steps *steps, struct chunk_writer *out, enum section_id id);

/* SECTION_BATCHES: when the line was stored, in seconds. */
int line_batch_time(struct store *store, const struct segment *segment, uint32_t line, int64_t *out,
		    struct error *err);

/* Raises *latest to the greatest of those among the lines of these runs (db/codec/runs.h). */
int lines_latest_batch(struct store *store, const struct segment *segment, struct slice runs,
		       int64_t *latest, struct error *err);

/*
 * SECTION_SERIALS, as the serial less the line. A serial is a line's number as it was first given.
 * No other line ever gets it, and merging and compaction keep it.
 */
int line_serial(struct store *store, const struct segment *segment, uint32_t line, uint64_t *out,
		struct error *err);

/*
 * Adds the lines of these runs (db/codec/runs.h) to a digest, which is then the same for the same
 * lines however they are spread over segments.
 */
int lines_digest(struct store *store, const struct segment *segment, struct slice runs,
		 uint64_t *digest, struct error *err);
