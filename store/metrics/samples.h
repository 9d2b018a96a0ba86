/* Goes through a run one whole sample at a time, in order of number and in bounded memory. */
#pragma once

#include "metrics/run.h"

struct sample_value {
	uint32_t metric; /* for run_metric() */
	bool missing;
	struct number number;
};

/* Valid until the next call. A metric that comes twice in one sample starts another row. */
struct sample_row {
	int64_t time;
	struct sole host, job;
	struct sole *labels; /* one for each of sample_columns.labels */
	VEC(struct sample_value) values;
};

/* What any of the samples has. */
struct sample_columns {
	bool time, host, job;
	struct interner labels;
};

enum sample_reading {
	SAMPLES_AS_WRITTEN,
	/* A cumulative counter gives its increase: missing the first time, and after a reset. */
	SAMPLES_INCREASES,
};

struct samples;

/* Reads the whole run, which it borrows, less what run_counts() rejects. Can be cancelled. */
int samples_open(const struct snapshot *snapshot, const struct run *run,
		 enum sample_reading reading, struct samples **out, struct error *err);
void samples_close(struct samples *s);
DEFINE_AUTO(struct samples, samples_close);

const struct sample_columns *samples_columns(const struct samples *s);
/* 1 and the next row, or 0 at the end. */
int samples_next(struct samples *s, const struct sample_row **out, struct error *err);
