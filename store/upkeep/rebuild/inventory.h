/* Where the live lines of each file lie in a store, and a cursor over one file's lines. */
#pragma once

#include "db/segment/line_times.h"
#include "db/segment/stored_line.h"
#include "ingest/pipeline/feed.h"

struct file_stock {
	uint64_t live_lines;
	uint64_t next_line; /* by the store's numbers: its first that has not been replayed */
	uint64_t last_line;
	/* These two are set only while the file's lines are being replayed. */
	struct feed *feed;
	uint64_t tail_line; /* of its record, in the old store */
};

struct source_stock {
	uint32_t first_file;   /* in the inventory */
	uint32_t files_left;   /* that have lines to replay */
	struct target *target; /* only while its lines are being replayed */
};

/* Set `snapshot`, `repairs` and `is_extract`; the rest starts as zero. */
struct inventory {
	const struct snapshot *snapshot;
	bool repairs, is_extract;
	/* It has one more source than the store, for the lines whose origin is damaged. */
	VEC(struct source_stock) sources;
	VEC(struct file_stock) files;
	struct line_times *times; /* of each file's live lines, for an extract */
	VEC(struct file_in_segment { uint32_t file, segment; }) places; /* in order */
};

void inventory_release(struct inventory *inventory);
int inventory_take(struct inventory *inventory, struct error *err);

/* As source_file_get(), but for an extract it has the times of the live lines. */
int inventory_file_get(const struct inventory *inventory, const struct source *source,
		       uint32_t index, struct source_file *out, struct error *err);

/* As scan_extents(), but a repair gives lines of unknown origin to that last source. */
int inventory_extents(const struct inventory *inventory, struct scan *scan, struct error *err);

static inline struct file_stock *file_stock_of(const struct inventory *inventory, uint32_t source,
					       uint32_t file)
{
	return &inventory->files.at[inventory->sources.at[source].first_file + file];
}

/*
 * Set the members up to `from`; the rest starts as zero. Nothing else may use the scan meanwhile.
 */
struct file_cursor {
	const struct inventory *inventory;
	struct scan *scan;
	uint32_t source, file;
	uint64_t from;               /* the store's number for the next line to look at */
	const struct extent *extent; /* that the last line was in */
	bool stamp_was_lost;
};

static inline bool file_cursor_has_more(const struct file_cursor *c)
{
	return c->from <= file_stock_of(c->inventory, c->source, c->file)->last_line;
}

/* Appends the next live line, which is then line `from - 1` of the store. */
int file_cursor_next(struct file_cursor *c, struct buf *text, struct stored_line *was,
		     uint64_t *number, struct error *err);
