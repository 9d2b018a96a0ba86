/*
 * When each line came, and which line it is. These numbers seldom change from one line to the next,
 * and only in a segment that was merged or rebuilt, so most segments have them in their descriptor
 * alone. Mtimes and inodes come from them.
 */
#pragma once

#include "db/segment/chunk.h"

struct line_stamp {
	uint64_t serial;
	int64_t batch_time;
	int64_t reread_time; /* when a rebuild last changed what the line means; or 0 */
};

int line_stamp_get(struct store *store, const struct segment *segment, uint32_t line,
		   struct line_stamp *out, struct error *err);

/* The stamps of a segment that is being built. Zero is empty. */
struct stamp_writer {
	struct line_steps {
		struct shared shared;
		VEC(struct line_step {
			uint32_t start; /* the first line with this value */
			uint64_t value;
		}) list;
	} serials, batches, rereads;
};

void stamp_writer_release(struct stamp_writer *w);
/* Lines come in rising order. */
void stamps_add(struct stamp_writer *w, uint32_t line, const struct line_stamp *stamp);
/* Sets the descriptor's stamps, and writes the sections that it needs beside those. */
void stamps_write(const struct stamp_writer *w, struct chunk_writer *out);

/* SECTION_BATCHES: when the line was stored, in seconds. */
int line_batch_time(struct store *store, const struct segment *segment, uint32_t line, int64_t *out,
		    struct error *err);

/* Raises *latest to the greatest of those among the lines of these runs (db/codec/runs.h). */
int lines_latest_batch(struct store *store, const struct segment *segment, struct slice runs,
		       int64_t *latest, struct error *err);
/* The same for their times of rereading. */
int lines_latest_reread(struct store *store, const struct segment *segment, struct slice runs,
			int64_t *latest, struct error *err);

/*
 * SECTION_SERIALS, as the serial less the line. A serial is a line's number as it was first given.
 * No other line ever gets it, and merging and compaction keep it.
 */
int line_serial(struct store *store, const struct segment *segment, uint32_t line, uint64_t *out,
		struct error *err);

/* Gives the first line's serial, and cuts the lines short where theirs stop rising by 1. */
int lines_in_sequence(struct store *store, const struct segment *segment, struct range *lines,
		      uint64_t *serial, struct error *err);

/*
 * Adds the lines of these runs (db/codec/runs.h) to a digest, which is then the same for the same
 * lines however they are spread over segments.
 */
int lines_digest(struct store *store, const struct segment *segment, struct slice runs,
		 uint64_t *digest, struct error *err);
