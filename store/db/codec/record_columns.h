/*
 * Stores records, such as job claims, as a list of numbers for each field, and gives their bytes
 * back. A layout is a function that walks one record and names a column for each field. The same
 * function serves both ways: when packing, each step takes a field from the record and adds it to
 * its column, and when unpacking it takes the column's next value and writes the field. So a record
 * that does not fit its layout is merely refused.
 *
 * A text is split into a stem and the digits at its end. Its column has ten times the stem's place
 * in a list of stems, plus the count of those digits. The next column has their value, if there are
 * any.
 */
#pragma once

#include "base/intern.h"
#include "base/wire.h"

enum { RECORD_COLUMNS = 1024 };

/* Zero is empty. */
struct record_coder {
	bool is_packing;
	struct wire in; /* the record, when packing. It is bad after any failure, both ways. */
	struct buf out; /* the record, when unpacking */
	size_t most;    /* that `out` may grow to */
	uint32_t used;  /* no later column has values */
	struct interner stems;
	VEC(struct slice) stored_stems;
	struct record_column {
		VEC(uint64_t) values;
		size_t next;
	} columns[RECORD_COLUMNS];
};

typedef void record_layout(struct record_coder *c);

/* This thread's coder, empty. */
struct record_coder *record_coder_start(bool is_packing);
/* After packing: appends the stems and the columns. */
void record_coder_put(struct record_coder *c, struct buf *out);
/*
 * Before unpacking records of up to `most` bytes in all: takes those from the input, and goes on
 * using it. TEXT_SLACK bytes after it may be read.
 */
void record_coder_get(struct record_coder *c, struct wire in, size_t most);

/* For packing. The first adds a value to a column; the second takes that value from the record. */
void record_coder_add(struct record_coder *c, uint32_t column, uint64_t value);
uint64_t record_coder_take_number(struct record_coder *c, uint32_t column);

/* For unpacking: takes a column's next value. */
static inline uint64_t record_coder_next(struct record_coder *c, uint32_t column)
{
	struct record_column *from = &c->columns[column];

	if (__builtin_expect(from->next < from->values.len, 1))
		return from->values.at[from->next++];
	c->in.bad = true;
	return 0;
}

/* The walk functions are the steps of a layout. This one walks a uint, or an int as its zigzag. */
static inline __attribute__((always_inline)) uint64_t walk_number(struct record_coder *c,
								  uint32_t column)
{
	if (__builtin_expect(c->is_packing, 0))
		return record_coder_take_number(c, column);

	uint64_t value = record_coder_next(c, column);

	put_uint(&c->out, value);
	return value;
}

/* Walks a text, which uses this column and the next. */
void walk_text(struct record_coder *c, uint32_t column);

/* Whether the record goes on. False after a failure. */
static inline bool walk_more(struct record_coder *c, uint32_t column)
{
	if (!c->is_packing)
		return record_coder_next(c, column) && !c->in.bad;
	record_coder_add(c, column, c->in.in.len > 0);
	return c->in.in.len && !c->in.bad;
}
