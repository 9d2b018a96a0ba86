/* The metrics of all runs by canonical name, with their stored statistics. Shared and immutable. */
#pragma once

#include "base/spool.h"
#include "metrics/catalogue.h"
#include "metrics/derived_formulas.h"
#include "metrics/values.h"

struct metric_names {
	struct shared shared;
	struct interner canonical;
	struct interner written; /* the names as the files have them */
	VEC(uint32_t) meanings;  /* for each of those, a canonical one */
	VEC(uint64_t) ends;      /* for each canonical name, where its runs end in the spool */
	struct spool runs;
};

/* Held for the caller. */
int metric_names_of(const struct snapshot *snapshot, struct metric_names **out, struct error *err);
/*
 * The same, with the canonical name that a name stands for, which may be itself; or INTERN_NONE.
 * The mtime of a metric's files then depends only on the runs that named_runs_each() visits.
 */
int metric_names_find(const struct snapshot *snapshot, struct slice name, struct metric_names **out,
		      uint32_t *canonical, struct error *err);

struct value_key;

struct named_metric {
	struct metric metric;
	struct quantity quantity;
	struct stats stats; /* as stored */
};

/* What one run has under a canonical name. Totals beside their parts are left out. */
struct named_run {
	struct slice name, format, job, host;
	VEC(struct named_metric) metrics;
	/* From cumulative_runs_each(): the series, each with its last reading before this run. */
	struct slice earlier;
	const struct value_choice *choice; /* or NULL */
	const struct run *loaded;          /* optional: the run itself, with that choice */
	const struct formula *derived;     /* if it is: the run is loaded, and has one metric */
	/*
	 * Optional: gives 1 if it has dealt with a whole column, so that its values are not
	 * visited.
	 */
	int (*take_column)(const struct column_block *block, const struct packed_numbers *column,
			   const struct quantity *quantity, void *context, struct error *err);
	const struct value_key *key; /* optional: what derived values will be grouped by */
};

void named_run_release(struct named_run *run);

/* Fills a named run that is zero with what the run has under a canonical name, and borrows it. */
void named_run_of(const struct run *run, struct slice canonical, struct named_run *out);

typedef int named_run_visitor(const struct named_run *run, void *context, struct error *err);

/* In order of name. A negative result ends the walk. */
int named_runs_each(const struct metric_names *names, uint32_t canonical, named_run_visitor *visit,
		    void *context, struct error *err);
