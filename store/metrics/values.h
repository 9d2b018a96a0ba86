/* Goes through the values of a run, in the order of its lines. */
#pragma once

#include "facts/counter/value_columns.h"
#include "metrics/labels.h"
#include "metrics/run.h"

/* Valid until the next call. */
struct value {
	struct metric metric;
	bool missing;
	struct number number; /* unless it is missing */
	struct slice reason;  /* if it is: what the file had in its place, perhaps nothing */
	/* How much of the number really happened: 1, unless it is a count of pmu_shares.h. */
	double share;
	bool nested;        /* its region lies within another, which has counted it already */
	bool starts_sample; /* otherwise what follows is as for the value before */
	const char *source; /* its name */
	struct sample sample;
	const struct sample_label *labels;
	size_t label_count;
	size_t note_count; /* further labels after those, which have the role LABEL_NOTE */
	const struct values *reader; /* that has the rest of its sample, or NULL */
};

/* Its number times its share, which is what a sum of counts should have. */
struct number value_count(const struct value *value);

/* The text of a label or a note that the file itself gave. Its pointer is NULL if there is none. */
struct slice value_label(const struct value *value, struct slice name);
/* The same, or one that the user gave, whose name means nothing to the formulas. */
struct slice value_any_label(const struct value *value, struct slice name);
/* The same, or else the number that its sample has in a column of that name, printed in `room`. */
struct slice value_label_or_column(const struct value *value, struct slice name, struct buf *room);
/* What value_label() gives, as a number; or NaN. */
double value_label_number(const struct value *value, struct slice name);

/* Those of the labels and notes that the file itself gave. */
unsigned value_own_roles(const struct value *value);

typedef VEC(struct sample_label) sample_labels;

/* A copy of a value's sample, labels and notes. */
void put_value_sample(struct buf *out, const struct value *value);
/*
 * Reads that back, as a value with nothing else set. It points into the wire's bytes, and into
 * `labels`, whose content it replaces.
 */
struct value get_value_sample(struct wire *w, sample_labels *labels);

typedef int value_visitor(const struct value *value, void *context, struct error *err);

struct values;

/* Borrows the run. Sample numbers rise from one of its sources to the next. */
struct values *values_open(const struct snapshot *snapshot, const struct run *run);
void values_close(struct values *values);
DEFINE_AUTO(struct values, values_close);

/* 1 and the next value, or 0 at the end. Totals come too: see run_counts(). Can be cancelled. */
int values_next(struct values *values, const struct value **out, struct error *err);

/* The same, but it passes over the rest of the sample in hand. */
int values_next_sample(struct values *values, const struct value **out, struct error *err);

/* A metric or the name of a label, in a block. */
struct block_name {
	struct metric metric;
	unsigned as_label, as_column; /* its roles */
};

/* A block of a long table. Valid until the values have gone past it. */
struct column_block {
	struct value_columns columns;
	const struct block_name *names; /* that the columns refer to */
	struct slice listed;            /* equal for blocks that have the same names */
	struct slice bytes;             /* all of it */
	uint64_t number_offset;         /* for its source; see values_open() */
	bool is_whole;                  /* values_take_row() refuses no row */
};

/* Those of the labels and the columns that the file itself gave. */
unsigned column_block_roles(const struct column_block *block);

/*
 * A quicker way through long tables. If such a block comes next, this gives 1 and the block. The
 * caller may then read its columns and call values_skip_block(), or go on with values_next().
 */
int values_peek_block(struct values *values, const struct column_block **out, struct error *err);
void values_skip_block(struct values *values);
/* Gives 1 if it has dealt with the block, or 0 if it wants its values one by one. */
typedef int block_visitor(struct values *values, const struct column_block *block, void *context,
			  struct error *err);

/* Goes through a whole run in that way. */
int values_each(const struct snapshot *snapshot, const struct run *run, block_visitor *visit_block,
		value_visitor *visit, void *context, struct error *err);

/* The name of the block's source. */
const char *values_source(const struct values *values);
/* A value with the sample and the labels of a row, or NULL if that is not the run's. */
const struct value *values_take_row(struct values *values, size_t row);
/* Gives that value the number in one of the block's metrics. */
const struct value *values_take_cell(struct values *values, size_t column);
