/* The tables of `nvidia-smi dmon` and `dcgmi dmon`: a line of names, then one of units. */
#pragma once

#include "formats/counters/nvidia/tool.h"

typedef VEC(struct slice) word_list;

/* Zero is empty. */
struct dmon {
	struct buf header, unit_line;
	VEC(struct metric) columns; /* which point into those */
	word_list words;            /* of the latest line */
	uint64_t header_line;
};

void dmon_release(struct dmon *d);
/* Fills `words`, without a leading # and the commas of --format csv. */
void dmon_split(struct dmon *d, struct slice line);
void dmon_take_names(struct dmon *d, struct slice line, uint64_t number);
/* Where some columns have no unit, each unit goes to the name that it stands below. */
void dmon_take_units(struct dmon *d, struct slice line);
