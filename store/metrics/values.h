/* Goes through the values of a run, in the order of its lines. */
#pragma once

#include "metrics/run.h"

/* Valid until the next call. */
struct value {
	struct metric metric;
	bool missing;
	struct number number; /* unless it is missing */
	struct slice reason;  /* if it is: what the file had in its place, perhaps nothing */
	bool starts_sample;   /* otherwise what follows is as for the value before */
	const char *source;   /* its name */
	struct sample sample;
	const struct sample_label *labels;
	size_t label_count;
};

struct values;

/* Borrows the run. Sample numbers rise from one of its sources to the next. */
struct values *values_open(const struct snapshot *snapshot, const struct run *run);
void values_close(struct values *values);
DEFINE_AUTO(struct values, values_close);

/* 1 and the next value, or 0 at the end. Totals come too: see run_counts(). Can be cancelled. */
int values_next(struct values *values, const struct value **out, struct error *err);
