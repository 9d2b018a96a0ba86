/* One metric, stored or derived, among the values that a chain of keys has chosen. */
#pragma once

#include "metrics/named_values.h"
#include "stats/grouped_stats.h"

struct scoped_metric {
	struct metric_names *names;    /* held */
	uint32_t canonical;            /* or INTERN_NONE if no run has it stored */
	const struct formula *derived; /* or NULL */
};

/* By any of its names; or -ENOENT. A name that a file uses comes before a derived metric's. */
int scoped_metric_find(const struct snapshot *snapshot, struct slice name,
		       struct scoped_metric *out, struct error *err);
struct slice scoped_metric_name(const struct scoped_metric *metric);

/* Goes through the runs that may have it, in order of name. */
int scoped_runs_each(struct value_scope scope, const struct scoped_metric *metric,
		     named_run_visitor *visit, void *context, struct error *err);
/* Adds their statistics. */
int scoped_unit_stats(struct value_scope scope, const struct scoped_metric *metric,
		      struct unit_stats *out, struct error *err);

/* Which numbers go into groups, where not all have the same unit. */
struct unit_policy {
	bool is_mixed;     /* then a group's name ends in its unit, as in `cn01 [W]` */
	struct slice unit; /* or, if its pointer is set, only those in this unit count */
};

/* Visits at least those jobs that have counters. */
typedef int job_walk(const struct snapshot *snapshot, job_visitor *visit, void *context,
		     struct error *err);

int scoped_metric_group(struct value_scope scope, const struct scoped_metric *metric,
			struct value_key key, struct unit_policy policy, job_walk *each_job,
			struct grouped_stats *out, struct error *err);
