/*
 * Makes the trials of a comparison (comparison.h) from the runs that keys have chosen. Each run is
 * a trial, but the files of one job with equal labels are one, as each may hold a host or a step.
 * So are files that differ only in the label `rank`.
 */
#pragma once

#include "metrics/comparison.h"
#include "metrics/value_key.h"

/* `varied` is the label by which the sides differ. */
int trials_add(struct comparison *c, uint32_t side, struct value_scope scope, struct slice varied,
	       struct error *err);
