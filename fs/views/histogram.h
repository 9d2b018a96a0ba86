/* A selection's lines by level, in round buckets of time. */
#pragma once

#include "fs/views/time_axis.h"
#include "query/group_counts.h"

/* Set groups.parts to count other things in the same pass; the rest starts as zero. */
struct histogram {
	struct group_counts groups;
	struct group_count total;
	uint64_t untimed;

	size_t buckets; /* 0 if no line has a time */
	struct time_axis edges;
	uint64_t (*counts)[LEVEL_COUNT];
};

void histogram_release(struct histogram *h);
#define AUTO_HISTOGRAM AUTO(histogram_release) struct histogram

/* Makes at most `most` buckets. Can be cancelled. */
int histogram_run(struct histogram *h, const struct selection *selection, size_t most,
		  struct error *err);
/* The lines of this level or worse in one bucket, and in the bucket that has most of them. */
uint64_t histogram_lines(const struct histogram *h, size_t bucket, enum level least);
uint64_t histogram_peak(const struct histogram *h, enum level least);
