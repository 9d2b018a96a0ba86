/*
 * For a repair: stands in for what damage has taken from lines whose text can be read. Templates
 * are mined again, and lines of unknown origin get a new source. One thread.
 */
#pragma once

#include "db/catalog/source.h"

/* All that is stored about a line, but for its origin. */
struct line_record {
	uint32_t columns[COLUMN_COUNT];
	int64_t batch_time;
	uint64_t serial;
};

/* Zero is empty. */
struct salvage {
	bool changed;        /* some view may now show something else */
	struct miner *miner; /* once it was needed: has the store's templates, and perhaps more */
	struct source found; /* has a name once it has lines */
	VEC(const struct segment *) orphans; /* whose lines it has */
};

void salvage_release(struct salvage *s);

/* With NULL for `s`, the next three read as usual and fail at damage. */

int salvage_line(struct salvage *s, struct scan *scan, uint32_t line, struct line_record *out,
		 struct error *err);
/* As scan_extents(). Once for a segment. */
int salvage_extents(struct salvage *s, struct scan *scan, struct error *err);
/* After that: a bit for each table of facts to keep. Related tables go together. */
int salvage_facts(struct salvage *s, struct scan *scan, struct error *err);

/* 1 if a table of the scan's segment can be read, and decoded if it is about jobs; or 0. */
int facts_are_sound(const struct scan *scan, enum fact_table table, struct error *err);

/* Whether the store's line of this number went to the new source. */
bool salvage_moved(const struct salvage *s, uint64_t line);
