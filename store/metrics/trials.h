/*
 * Makes the trials of a comparison (comparison.h) from the runs that keys have chosen. Each run is
 * a trial, but the files of one job with equal labels are one, as each may hold a host or a step.
 * So are files that differ only in the label `rank`.
 */
#pragma once

#include "metrics/comparison.h"
#include "metrics/value_key.h"

struct trial_visitor {
	enum derived_detail detail; /* of the trials' profiles */
	int (*add)(struct profile *trial, const struct run *run, void *context, struct error *err);
	/* After a trial's runs. `labels` are as for comparison_add(). */
	int (*end)(struct profile *trial, const struct slice *labels, void *context,
		   struct error *err);
	void *context;
};

/* The label `varied`, if not empty, sets no trial apart. */
int trials_each(struct value_scope scope, struct slice varied, const struct trial_visitor *visitor,
		struct error *err);
/* `varied` is the label by which the sides differ. */
int trials_add(struct comparison *c, uint32_t side, struct value_scope scope, struct slice varied,
	       struct error *err);
