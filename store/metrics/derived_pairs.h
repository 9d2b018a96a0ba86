/*
 * How samples pass through a derivation's sorter. A sample gives one part to each of its groups.
 *
 * A key has a text for each depth down to DEPTH_LANE, and then the sample's order. A value is a
 * `struct part_head` and the readings. Later samples of the lane may follow, which differ from the
 * first only in what `struct later_sample` has: see derived_part_writer.h.
 */
#pragma once

#include <endian.h>

#include "base/line.h"
#include "base/wire.h"

/*
 * The parts of a group run one after another and side by side in turn, which decides whether their
 * times add up. Time stamps may show that they did not run side by side after all (time_cover.h).
 */
enum depth {
	DEPTH_GROUP,  /* the labels of the figures */
	DEPTH_CASE,   /* in turn: jobs, programs */
	DEPTH_REPEAT, /* averaged */
	DEPTH_HOST,   /* side by side */
	DEPTH_STEP,   /* in turn: files, blocks, intervals */
	DEPTH_LANE,   /* side by side: ranks, threads, CPUs, GPUs */
	DEPTH_SAMPLE, /* in turn: regions, launches, rows */
	DEPTH_COUNT,
};

/* Where a sample comes in its lane. */
struct sample_order {
	int64_t time; /* of a monitor's reading; otherwise TIME_NONE */
	uint64_t source, number;
};

static inline int sample_order_compare(struct sample_order a, struct sample_order b)
{
	if (a.time != b.time)
		return COMPARE(a.time, b.time);
	return a.source != b.source ? COMPARE(a.source, b.source) : COMPARE(a.number, b.number);
}

static inline void put_sample_order(struct buf *out, struct sample_order order)
{
	uint64_t words[] = { htobe64((uint64_t)order.time ^ (uint64_t)INT64_MIN),
			     htobe64(order.source), htobe64(order.number) };

	buf_add(out, (struct slice){ (const char *)words, sizeof(words) });
}

/* Takes it off the end of a key. */
static inline struct sample_order chop_sample_order(struct slice *key)
{
	uint64_t words[3];

	key->len -= sizeof(words);
	memcpy(words, key->ptr + key->len, sizeof(words));
	return (struct sample_order){ (int64_t)(be64toh(words[0]) ^ (uint64_t)INT64_MIN),
				      be64toh(words[1]), be64toh(words[2]) };
}

struct part_head {
	uint64_t arrival;
	int64_t time;
	uint32_t readings;
	uint8_t columns;  /* how many values each later sample has */
	uint8_t rank;     /* coarser groups have lower ones */
	bool shares_time; /* its time may be that of its whole step */
	bool has_lane;
};

struct input_reading {
	double value; /* NaN if nothing may be derived from it */
	float share;  /* as in struct value; the value has been multiplied by it */
	uint8_t term, variant;
	uint8_t column; /* which of a later sample's values takes its place */
	bool cumulative;
};

enum { MOST_USED_COLUMNS = 128 };

struct later_sample {
	int64_t time;
	uint64_t number;
	double values[MOST_USED_COLUMNS];
};

static inline size_t later_sample_bytes(const struct part_head *head)
{
	return offsetof(struct later_sample, values) + head->columns * sizeof(double);
}

/* Where the first sample's time was left out, so is a later one's. */
static inline int64_t time_like(int64_t first, const struct later_sample *later)
{
	return first == TIME_NONE ? TIME_NONE : later->time;
}

static inline struct sample_order order_like(struct sample_order first,
					     const struct later_sample *later)
{
	return (struct sample_order){ time_like(first.time, later), first.source, later->number };
}
