/* One number for each derived metric and each quantity of a stream of values, to compare by. */
#pragma once

#include "metrics/derived.h"

struct profile;

struct profile *profile_new(void);
void profile_free(struct profile *p);
DEFINE_AUTO(struct profile, profile_free);

/* As derivation_add_run(). */
int profile_add_run(struct profile *p, const struct snapshot *snapshot, const struct run *run,
		    struct error *err);

/* Valid during the call. */
struct comparison {
	struct slice metric, unit;
	struct {
		struct slice text; /* the number; empty if there is none */
		double real;
	} sides[2];
};

/*
 * Visits the derived metrics of either, then the quantities: sums of what adds up, and means of the
 * rest. Nothing may be added afterwards, and each profile is compared once.
 */
int profiles_compare(struct profile *a, struct profile *b,
		     int (*visit)(const struct comparison *row, void *context, struct error *err),
		     void *context, struct error *err);
