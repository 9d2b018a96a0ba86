/*
 * A block of values (value.h) from a long table is stored by column, so that one metric can be read
 * without the others, and many rows can be summed without decoding each. That needs samples which
 * all have the same labels and metrics. After the block's names come
 *
 *   ten bytes 0xff, with which no sample can start; the counts of rows, labels and metrics;
 *   integers: each sample's line less its row, its column, and its time;
 *   texts: the hosts, the jobs, and after its name's index each label;
 *   for each metric its name's index, its forms as texts and its digits as integers; eight bytes 0.
 *
 * Integers are their least (int), a width, and each one's distance from the least in so many bits.
 * Texts are a count of distinct ones, those, and then integers that number them. A form is 0 and
 * an exponent in one byte, or 1 and the reason why the value is missing.
 */
#pragma once

#include "db/codec/bits.h"
#include "facts/counter/value.h"

struct packed_integers {
	const char *bits;
	int64_t least;
	unsigned width;
};

static inline int64_t packed_at(const struct packed_integers *p, size_t row)
{
	return (int64_t)((uint64_t)p->least +
			 (bits_at(p->bits, row * p->width) & (((uint64_t)1 << p->width) - 1)));
}

struct packed_texts {
	uint64_t name;       /* of a label or a metric: its index in the block */
	size_t first, count; /* in `texts`; there is room for any number that `ids` can hold */
	struct packed_integers ids;
};

struct packed_numbers {
	struct packed_texts forms;
	struct packed_integers digits;
};

/* It points into the block. Zero is empty. */
struct value_columns {
	size_t rows;
	struct packed_integers lines, places, times;
	struct packed_texts hosts, jobs;
	VEC(struct packed_texts) labels;
	VEC(struct packed_numbers) metrics;
	VEC(struct slice) texts;
};

void value_columns_release(struct value_columns *c);

/* `samples` is what follows a block's names. */
bool samples_are_columns(struct slice samples);
/* False if they are damaged. */
bool value_columns_read(struct value_columns *c, struct slice samples);

static inline struct slice packed_text(const struct value_columns *c, const struct packed_texts *t,
				       size_t row)
{
	return c->texts.at[t->first + (size_t)packed_at(&t->ids, row)];
}

static inline bool form_is_missing(struct slice form)
{
	return form.len != 2 || *form.ptr;
}

static inline int32_t form_exponent(struct slice form)
{
	return (signed char)form.ptr[1];
}

static inline struct slice form_reason(struct slice form)
{
	return slice_from(form, 1);
}

static inline bool value_columns_have_times(const struct value_columns *c)
{
	return c->times.width || c->times.least != TIME_NONE;
}

static inline uint64_t value_columns_line(const struct value_columns *c, size_t row)
{
	return (uint64_t)packed_at(&c->lines, row) + row;
}

/* Of the row's sample. */
static inline uint64_t value_columns_number(const struct value_columns *c, size_t row)
{
	return sample_number(value_columns_line(c, row), (size_t)packed_at(&c->places, row));
}

/* Of one metric, over all rows. */
struct stats value_columns_stats(const struct value_columns *c,
				 const struct packed_numbers *metric);

struct sample value_columns_sample(const struct value_columns *c, size_t row);

/* Appends the same samples as columns. False, with nothing appended, if they do not fit that. */
bool samples_to_columns(struct slice samples, struct buf *out);
/* Appends them one after another, as value.h has them. False if they are damaged. */
bool columns_to_samples(struct slice columns, struct buf *out);
