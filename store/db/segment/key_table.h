/* A section of keys in order, each with a value. Keys may repeat. */
#pragma once

#include "base/wire.h"
#include "db/segment/chunk.h"

/* Set `out` and `id`; the rest starts as zero. */
struct table_writer {
	struct chunk_writer *out;
	enum section_id id;
	struct buf chunk, columns, last_key, guide;
};

void table_add(struct table_writer *t, struct slice key, struct slice value);
/* Ends the section and releases the writer. */
void table_finish(struct table_writer *t);

/* Starts as zero, and may be used for one table after another. */
struct table_cursor {
	struct buf key;
	struct slice value;

	struct store *store;
	const struct segment *segment;
	enum section_id id;
	uint32_t next_chunk;
	struct buf chunk, columns;
	const struct kept_chunk *kept; /* held, if `rest` lies there and not in `chunk` */
	struct wire rest;
};

void table_cursor_release(struct table_cursor *c);
/*
 * Both give 1 with the cursor on an entry, or 0 at the end. table_seek() finds the first entry at
 * or after `key`.
 */
int table_seek(struct table_cursor *c, struct store *store, const struct segment *segment,
	       enum section_id id, struct slice key, struct error *err);
int table_next(struct table_cursor *c, struct error *err);
