/*
 * store/facts/counter has the facts that hold counter values. formats/counters/ packs a file's
 * samples into blocks, each with the statistics of its metrics, and metrics/ reads them back.
 * value_index.h leads to the blocks of a job or a host, and filter_block.h takes out the samples of
 * dead lines.
 *
 * The keys of both tables here are the source (4 bytes) and the last line that the fact covers
 * (8 bytes). Each fact can be read by itself.
 *
 * FACT_VALUES, a block: a count of names, that many metrics, then samples to the end.
 *   sample: its number; its line less that of the one before; SAMPLE_ flags; those of time, host
 *           and job that are flagged; a count of labels, each a name's index and a text; values; 0.
 *   value:  1 + 2 * zigzag(its name's index - the previous one's - 1) + whether it is missing;
 *           then a number or a reason.
 *   A long table has the same samples by column: see value_columns.h.
 * FACT_RUN, statistics of the values since the previous such fact: the format, a host and a job
 * as `struct sole`, then metrics with their stats to the end.
 */
#pragma once

#include "base/decimal.h"
#include "base/line.h"

enum metric_flags {
	METRIC_TOTAL = 1,       /* the tool's own sum of other values, so not counted beside them */
	METRIC_CUMULATIVE = 2,  /* a counter that only rises */
	METRIC_WALL_CYCLES = 4, /* cycles of a timer, which pass whether or not the CPU works */
	METRIC_OF_PROCESS = 8,  /* one process's share of a device, under the name of the whole */
	/* The name of a label is stored as a metric too, and may have these. */
	METRIC_NOTE = 64,     /* it helps to read the values, and tables do not show it */
	METRIC_OF_FILE = 128, /* the user gave it to the whole file */
};

struct metric {
	struct slice name, unit; /* as the file wrote them; the unit may be empty */
	unsigned flags;
};

void put_metric(struct buf *out, struct metric metric);
struct metric get_metric(struct wire *w);

struct sample_label {
	struct slice name, text;
	unsigned role; /* when it is read back: see metrics/labels.h */
};

/*
 * A sample is what was measured together: a row of a table, one CPU in one interval, a region on
 * one thread, a kernel's launch. Its values may lie on many lines and between those of other
 * samples. It is known by the line of the source on which it first appears, and its column there.
 */
static inline uint64_t sample_number(uint64_t line, size_t column)
{
	return line << 16 | (column & 0xffff);
}

/* What the values of one row share. Text that is not known is empty. */
struct sample {
	uint64_t number; /* sample_number(): equal for values that were measured together */
	uint64_t line;   /* where it starts in its source */
	int64_t time;    /* or TIME_NONE */
	struct slice host, job;
};

enum { SAMPLE_TIME = 1, SAMPLE_HOST = 2, SAMPLE_JOB = 4 };

/* A sample in a block, up to its labels. */
void put_sample(struct buf *out, const struct sample *s, uint64_t previous_line);
/* Replaces the block's previous sample, whose line is 0 at the start. */
void get_sample(struct wire *w, struct sample *s);

/* Statistics of some values of one metric. Zero is empty. */
struct stats {
	uint64_t count, missing;
	struct number sum, min, max; /* if `count` is not 0 */
};

void stats_add(struct stats *t, const struct number *n);
void stats_merge(struct stats *t, const struct stats *more);
void put_stats(struct buf *out, const struct stats *t);
struct stats get_stats(struct wire *w);

/*
 * The one text that some samples have, such as their host, for as long as they all agree. Zero is
 * empty.
 */
struct sole {
	struct buf text;
	bool several; /* then `text` is empty */
};

void sole_add(struct sole *s, struct slice text);
void put_sole(struct buf *out, const struct sole *s);
/* Adds one that put_sole() has stored. */
void sole_merge(struct sole *s, struct wire *w);

enum { RUN_KEY_BYTES = 4 };

static inline void put_run_key(struct buf *out, uint32_t source)
{
	put_fixed(out, source, RUN_KEY_BYTES);
}
