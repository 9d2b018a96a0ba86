/* The facts of one segment as they are stored, those of dead lines too. Views use facts/facts.h. */
#pragma once

#include "db/segment/key_table.h"

struct fact {
	struct slice key, value; /* valid until the next call */
	const struct segment *segment;
	uint32_t line; /* within the segment */
};

/* 1 and a table's next fact, or 0 at its end. The cursor starts as zero. */
int stored_fact_next(struct table_cursor *cursor, const struct snapshot *snapshot,
		     const struct segment *segment, enum fact_table table, struct fact *out,
		     struct error *err);
