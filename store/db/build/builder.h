/*
 * store/db/build makes segments. The builder (this file) takes the lines of a batch, splits each
 * into header and message, and keeps each distinct one once. message_shapes.h gets the messages
 * ready for their templates. At the end string_index.h writes the strings, block by block
 * (block_writer.h), and their indexes. The builder adds the columns and facts. db/writer.h then
 * stores the result. Small batches would make many small segments, so tail_merge.h chooses some at
 * the store's end and merge.h joins them.
 *
 * A builder makes one segment after another, on one thread: start, add the lines, end them, set
 * each, give the shapes their templates, finish.
 */
#pragma once

#include "base/sorter.h"
#include "db/build/message_shapes.h"

/* Where a line may be taken apart. These are hints: the line reads back the same with any. */
struct line_split {
	uint32_t head_len;
	struct slice host, fraction;
	enum level level; /* as far as the line itself tells */
	bool is_final;    /* the header is as it was stored before, so it gains nothing */
	/* In a rebuild: the template that it had, or 0. It stays if the header is still this long.
	 */
	uint32_t template, template_head_len;
};

/* Lines are added in groups, so that the cache misses of their lookups overlap. */
enum { LINE_GROUP = 64 };

struct builder;

struct builder *builder_new(void);
void builder_free(struct builder *b);
/* Whether it keeps much more memory than its last segment needed. */
bool builder_is_oversized(const struct builder *b);
DEFINE_AUTO(struct builder, builder_free);

void builder_start(struct builder *b);
/*
 * Spares it a copy of the messages. The lines must then stay until it has finished, and TEXT_SLACK
 * bytes after each may be read.
 */
void builder_borrow_lines(struct builder *b);
/* Up to LINE_GROUP lines, which lack their LF. A segment has at most SEGMENT_LINES. */
void builder_add(struct builder *b, const struct slice *lines, const struct line_split *splits,
		 uint32_t count);

void builder_end_lines(struct builder *b);
/* The shapes of the messages, to which writer_templates() gives their templates. */
struct shapes *builder_shapes(struct builder *b);

/* The template of a line, once builder_finish() has run. */
uint32_t builder_template(const struct builder *b, uint32_t line);

/* Adds a fact about the segment's line to a sorter for builder_finish(). */
int builder_queue_fact(struct sorter *facts, enum fact_table table, uint32_t line, struct slice key,
		       struct slice value, struct error *err);
/* Writes the facts of such a sorter, as builder_finish() does, but no other section. */
int builder_write_facts(struct chunk_writer *out, struct sorter *facts, struct error *err);

struct line_meaning {
	uint32_t seconds, nanos; /* 0 seconds is no time; a line's own fraction overrides `nanos` */
	uint32_t host;           /* if splits->host was given, the number of exactly that name */
	enum level level;
	bool borrowed_time;
};

void builder_set(struct builder *b, uint32_t line, const struct line_meaning *meaning);
/*
 * Instead of adding, ending and setting lines: copies them from other segments. The first two give
 * values for COLUMN_HEADER and COLUMN_MESSAGE.
 */
uint32_t builder_header(struct builder *b, struct slice text);
uint32_t builder_message(struct builder *b, struct slice text, uint32_t template);
void builder_copy(struct builder *b, const uint32_t *columns);

/* Adds the next lines' origin; `start` is ignored. */
void builder_add_extent(struct builder *b, const struct extent *extent);
/*
 * Encodes and indexes the segment, which is most of the work. `out` gets its descriptor, without id
 * and batch time, and its value. They are valid until the next builder_start().
 */
int builder_finish(struct builder *b, struct sorter *facts, struct chunk_writer **out,
		   struct error *err);
