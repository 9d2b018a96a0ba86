/*
 * Derived metrics, such as `ipc` and `energy_j`, of any stream of values, in bounded memory.
 * Add all the values, then read the figures. docs/metrics.md has the rules.
 */
#pragma once

#include "metrics/spread.h"
#include "metrics/values.h"

struct figure {
	const char *metric, *unit, *formula; /* static; the unit may be empty */
	double value;
	struct slice labels;   /* empty for the whole; valid until the next figure */
	double total;          /* for energy: of all repeats together, which is what a job used */
	struct spread repeats; /* of the figure in each */
};

enum derived_detail {
	DERIVED_WHOLE,
	DERIVED_GIVEN,  /* only the groups that derivation_set_group() names */
	DERIVED_GROUPS, /* after the whole: each block, region, kernel, PMU, thread and so on */
};

struct derivation;

struct derivation *derivation_new(enum derived_detail detail);
void derivation_free(struct derivation *d);
DEFINE_AUTO(struct derivation, derivation_free);

/*
 * Values may come from several runs, and any may be left out; leave out those for which
 * run_counts() is false.
 */
int derivation_add(struct derivation *d, const struct value *value, struct error *err);
int derivation_add_run(struct derivation *d, const struct snapshot *snapshot, const struct run *run,
		       struct error *err);

/* How a caller makes its own groups, with DERIVED_GIVEN. */
struct sample_grouping {
	/*
	 * Calls derivation_set_group() and gives 1, or gives 0 to leave the sample out. It may see
	 * only the first of the samples that agree in host, job and labels, and that perhaps
	 * without its region.
	 */
	value_visitor *enter;
	void *context;
	struct slice name; /* of a column or a region's label that it needs all the same */
	bool by_time;      /* it needs each sample's time */
	/* Rows without a region that agree in group and labels are repeats, whatever else they
	 * hold. */
	bool rows_are_runs;
};

int derivation_add_grouped(struct derivation *d, const struct snapshot *snapshot,
			   const struct run *run, const struct sample_grouping *grouping,
			   struct error *err);

/* For the values that are added next. It comes back as the labels of their figures. */
int derivation_set_group(struct derivation *d, struct slice group, struct error *err);
/* For a caller of derivation_add(), before each run's values. */
int derivation_enter_run(struct derivation *d, const struct run *run, struct error *err);

/* 1 and the next figure, or 0 at the end. What cannot be derived does not come. */
int derivation_next(struct derivation *d, struct figure *out, struct error *err);

/* The gaps in a monitor's readings of which nothing is known. */
struct monitor_holes {
	uint64_t count;
	double longest; /* seconds */
};

/* Once a figure has been asked for. */
struct monitor_holes derivation_holes(const struct derivation *d);

/* Appends why the whole has no figure of this name. */
void derivation_explain(const struct derivation *d, const char *metric, struct buf *out);

/* Nine significant digits, or the whole part if that is longer. */
void figure_print(struct buf *out, double value);
