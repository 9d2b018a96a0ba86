/*
 * store/db/segment knows how a segment is laid out, and reads it. A segment is one value in the
 * database, cut into chunks with their own checksums (chunk.h). Its distinct headers and messages
 * lie in blocks (block.h), and columns say which of them make up each line. A search first asks the
 * indexes: words are in a sorted table (key_table.h), other tokens in a filter (token_filter.h),
 * and hosts in host_index.h. Beside the lines lie their facts (stored_facts.h) and when they came
 * (line_stamps.h).
 *
 * This file is the way in. A `struct scan` turns to one segment at a time, and gives its columns
 * and its lines as text. It serves one thread.
 */
#pragma once

#include "db/codec/runs.h"
#include "db/segment/block.h"
#include "db/segment/chunk.h"

/* The strings of a block, spelled out. */
struct block {
	uint64_t pages;        /* a bit for each page whose lines use it */
	uint32_t first, count; /* strings: headers come first, then messages */
	struct buf text;       /* each followed by LF */
	VEC(uint32_t) starts;  /* count + 1 offsets into the text */
};

/* Its i-th string, without the LF. */
static inline struct slice block_string(const struct block *block, uint32_t i)
{
	return (struct slice){ block->text.at + block->starts.at[i],
			       block->starts.at[i + 1] - block->starts.at[i] - 1 };
}

enum { HELD_BLOCKS = 256, NEAR_BITS = 6, BATCH_LINES = 256 };

/* Set `snapshot`; the rest starts as zero. */
struct scan {
	const struct snapshot *snapshot;
	const struct segment *segment;
	bool salvages; /* for a repair: it does without whatever the text does not need */

	struct scan_column {
		uint32_t *values;
		uint32_t page_plus_one; /* if all its values are there */
		uint32_t part_plus_one; /* or the page of which some are: */
		struct range part;
		uint32_t next_page; /* after the last one read */
	} columns[COLUMN_COUNT];
	VEC(struct extent) extents;
	VEC(struct template_use) templates;
	uint32_t *message_templates;
	uint64_t mapped_pages; /* a bit for each PAGE_LINES of those that are filled in */
	VEC(uint32_t) block_starts;
	VEC(uint64_t) block_pages;
	VEC(uint32_t) block_letters; /* letters_of() its numbers (db/segment/token_filter.h) */
	VEC(struct token_crowd {
		uint32_t block, length;
		uint64_t least, greatest; /* as crowd_key() */
	}) crowds;
	const struct packed_block *held[HELD_BLOCKS];
	struct buf decoded;       /* for each block, whether this scan has decoded it before */
	uint64_t total_decoded;   /* their block_cost() */
	uint64_t loads;           /* changes of `held` */
	VEC(uint32_t) block_near; /* for every 2^NEAR_BITS strings, the first one's block */
	struct scan_item {
		const struct packed_block *block; /* one of those held, or NULL */
		const struct block_item *item;
		uint32_t first, count; /* its strings */
	} last;
	struct scan_header {
		struct scan_item in; /* whose block is held apart */
		uint32_t id;         /* the last one used, or 0 */
		struct slice spelled;
		struct buf room;
	} header;
	struct block spelled;
	struct buf string, batch, lines;
	struct buf chunk;
	struct chunk_window windows[SECTION_FACTS];
};

void scan_release(struct scan *scan);
#define AUTO_SCAN AUTO(scan_release) struct scan
/* Turns to a segment of the snapshot. What the other calls gave is then no longer valid. */
void scan_segment(struct scan *scan, const struct segment *segment);

/* The snapshot whose ids the segment has. */
const struct snapshot *scan_own_snapshot(const struct scan *scan);
/* From the ids of its hosts to the scan's, or NULL if they are the same. */
const uint32_t *scan_host_map(const struct scan *scan);

/* Valid until the next call on the scan. */
int scan_chunk(struct scan *scan, enum section_id id, uint32_t index, struct wire *out,
	       struct error *err);

int scan_load_page(struct scan *scan, enum column column, uint32_t page, struct error *err);

/* One page of a column, valid until another page of that column is asked for. */
static inline int scan_page(struct scan *scan, enum column column, uint32_t page,
			    const uint32_t **values, struct error *err)
{
	if (scan->columns[column].page_plus_one != page + 1)
		TRY(scan_load_page(scan, column, page, err));
	*values = scan->columns[column].values;
	return 0;
}

/* From the first to the last set bit of a page's bitmap, which has one. */
static inline struct range lines_among(const uint64_t *bits)
{
	uint32_t first = 0;
	uint32_t last = PAGE_LINES / 64 - 1;

	while (!bits[first])
		first++;
	while (!bits[last])
		last--;
	return (struct range){ first * 64 + (uint32_t)__builtin_ctzll(bits[first]),
			       last * 64 + 64 - (uint32_t)__builtin_clzll(bits[last]) };
}

/* The first set bit at or after `from`, or SEGMENT_LINES. */
static inline uint32_t next_line_among(const uint64_t *bits, size_t words, uint32_t from)
{
	uint64_t mask = UINT64_MAX << from % 64;

	for (uint32_t w = from / 64; w < words; w++, mask = UINT64_MAX)
		if (bits[w] & mask)
			return w * 64 + (uint32_t)__builtin_ctzll(bits[w] & mask);
	return SEGMENT_LINES;
}

int scan_load_part(struct scan *scan, enum column column, uint32_t page, struct range lines,
		   struct error *err);

/* As scan_page(), but only the values of these lines of the page are right. */
static inline int scan_part(struct scan *scan, enum column column, uint32_t page,
			    struct range lines, const uint32_t **values, struct error *err)
{
	if (scan->columns[column].page_plus_one != page + 1 &&
	    (scan->columns[column].part_plus_one != page + 1 ||
	     lines.start < scan->columns[column].part.start ||
	     lines.end > scan->columns[column].part.end))
		TRY(scan_load_part(scan, column, page, lines, err));
	*values = scan->columns[column].values;
	return 0;
}

static inline int scan_value(struct scan *scan, enum column column, uint32_t line, uint32_t *value,
			     struct error *err)
{
	const uint32_t *values;

	TRY(scan_page(scan, column, line / PAGE_LINES, &values, err));
	*value = values[line % PAGE_LINES];
	return 0;
}

/* A line's time, or TIME_NONE. */
static inline int scan_time(struct scan *scan, uint32_t line, int64_t *time, struct error *err)
{
	uint32_t seconds;
	uint32_t nanos;

	TRY(scan_value(scan, COLUMN_SECONDS, line, &seconds, err));
	TRY(scan_value(scan, COLUMN_NANOS, line, &nanos, err));
	*time = time_from_columns(seconds, nanos);
	return 0;
}

/*
 * Sets the bit of each of these lines of a page whose header or message is marked, and perhaps of
 * other such lines. `marks` has a 0 or 1 for each header or message.
 */
int scan_match(struct scan *scan, enum column column, uint32_t page, struct range lines,
	       const void *marks, uint64_t *bits, struct error *err);

/* Appends a line with its LF. Lines are cheapest in rising order. */
int scan_line(struct scan *scan, uint32_t line, struct buf *out, struct error *err);
/*
 * The same for the lines of a bitmap from *line on, until `out` is that long. Leaves *line at the
 * next one, or at SEGMENT_LINES.
 */
int scan_lines(struct scan *scan, const uint64_t *bitmap, uint32_t *line, size_t until,
	       struct buf *out, struct error *err);

/* A header, holes and all, or a message, without its LF. Valid until the next call on the scan. */
int scan_string(struct scan *scan, uint32_t string, struct slice *text, struct error *err);
/*
 * The text of a value of COLUMN_MESSAGE: what follows the header in its lines, without the LF.
 * Valid until the next call on the scan.
 */
int scan_message(struct scan *scan, uint32_t message, struct slice *text, struct error *err);
/*
 * Up to BATCH_LINES messages at once, which is quicker. Each has its LF, but a long one is left
 * empty. Valid until the next call of this or of scan_lines().
 */
int scan_messages(struct scan *scan, const uint32_t *messages, int count, struct slice *texts,
		  struct error *err);

/* What fills a header's hole for the fraction, given the line's columns. */
enum { FRACTION_ROOM = 16 };
struct slice fraction_text(char room[FRACTION_ROOM], uint32_t nanos, uint32_t flags);

/* Loads scan->extents. */
int scan_extents(struct scan *scan, struct error *err);
/* The extent that holds a line. */
int scan_extent_of(struct scan *scan, uint32_t line, const struct extent **out, struct error *err);

/* A bit for each page that may have a line between these seconds, both included. */
int scan_pages_between(struct scan *scan, uint32_t first, uint32_t last, uint64_t *pages,
		       struct error *err);

/* Loads scan->block_starts, block_pages, block_letters and crowds. */
int scan_block_list(struct scan *scan, struct error *err);
/* Each is valid until the next call on the scan. */
int scan_block(struct scan *scan, uint32_t index, const struct block **out, struct error *err);
int scan_packed_block(struct scan *scan, uint32_t index, const struct packed_block **out,
		      struct error *err);
int scan_packed_block_of(struct scan *scan, uint32_t string, const struct packed_block **out,
			 struct error *err);

/* For a scan that goes forward: lets go of the blocks that only earlier pages use. */
void scan_drop_blocks_before(struct scan *scan, uint32_t page);

/* Loads scan->templates. */
int scan_templates(struct scan *scan, struct error *err);
/* The template of each of these values of COLUMN_MESSAGE. */
int scan_message_templates(struct scan *scan, const uint32_t *messages, uint32_t count,
			   uint32_t *templates, struct error *err);

static inline int scan_template(struct scan *scan, uint32_t line, uint32_t *template,
				struct error *err)
{
	return scan_value(scan, COLUMN_TEMPLATE, line, template, err);
}
