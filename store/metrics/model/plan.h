/* What a model is to explain and what it may use. This is known without reading any value. */
#pragma once

#include "metrics/catalogue.h"
#include "metrics/model/fit.h"
#include "metrics/run.h"

enum model_role {
	ROLE_NONE,
	ROLE_TARGET,
	ROLE_COUNTER,
	ROLE_FREQUENCY,
	ROLE_DURATION, /* only ever divides a counter */
};

struct plan_column {
	char *name, *unit;
	enum quantity_kind kind;
	enum model_role role;
	bool cycles, duration;
};

/* Zero is empty. */
struct model_plan {
	const struct run *run; /* borrowed; NULL for all runs, by canonical names and base units */
	struct interner keys;  /* one for each column */
	VEC(struct plan_column) columns;
	size_t target;
};

void plan_release(struct model_plan *plan);
/* `target` is a name or a header cell. -ENOENT if there is no such metric. */
int plan_init(struct model_plan *plan, const struct snapshot *snapshot, const struct run *run,
	      struct slice target, struct error *err);
/* Replaces the usual inputs. */
int plan_choose(struct model_plan *plan, const struct slice *names, size_t count,
		struct error *err);
/* The input with this name or header cell, or -ENOENT. */
int plan_input(const struct model_plan *plan, struct slice name, size_t *column, struct error *err);

/* The column that a metric, which `q` identifies, goes to; or NO_COLUMN. */
size_t plan_column_of(const struct model_plan *plan, struct metric metric,
		      const struct quantity *q);

/* A count, or a metric that nothing shows to be anything else. */
bool quantity_is_counter(const struct quantity *q);
