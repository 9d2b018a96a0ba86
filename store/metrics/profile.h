/* One number for each derived metric and each quantity of some runs, to compare them by. */
#pragma once

#include "metrics/derived.h"

struct profile;

struct profile *profile_new(enum derived_detail detail);
void profile_free(struct profile *p);
DEFINE_AUTO(struct profile, profile_free);

/* As derivation_add_run(). */
int profile_add_run(struct profile *p, const struct snapshot *snapshot, const struct run *run,
		    struct error *err);

/* With DERIVED_GIVEN. Only the derived metrics are by group, and the quantities mean nothing. */
int profile_add_grouped(struct profile *p, const struct snapshot *snapshot, const struct run *run,
			const struct sample_grouping *grouping, struct error *err);
/* As derivation_set_group(). */
int profile_set_group(struct profile *p, struct slice group, struct error *err);

struct estimate {
	struct number number; /* exact, unless it is derived or averaged over repeats */
	struct spread repeats;
};

enum { AS_SUM, AS_MEAN, ESTIMATE_FORMS };

/* Valid during the call. */
struct profile_row {
	struct slice metric, unit;
	bool is_derived; /* then both forms are the same */
	bool adds;       /* its sum means something */
	bool has_number;
	struct estimate forms[ESTIMATE_FORMS];
	struct slice group;
};

/* Visits the derived metrics, then the quantities in base units. Call it once, at the end. */
int profile_each(struct profile *p,
		 int (*visit)(const struct profile_row *row, void *context, struct error *err),
		 void *context, struct error *err);
