/*
 * Compares sides, such as two runs or the runs of two builds. A side has one or more trials, each
 * a profile (profile.h) with the labels that the user gave to its files. Trials with equal labels
 * are repeats. Where a side has several sets of labels, such as three numbers of threads, like is
 * compared with like: only the sets that both sides have count, each once.
 */
#pragma once

#include "metrics/profile.h"

struct comparison;

struct comparison *comparison_new(void);
void comparison_free(struct comparison *c);
DEFINE_AUTO(struct comparison, comparison_free);

/* What sets a trial apart from others of its side. Equal texts mean equal labels. */
enum { BY_ALL_LABELS, BY_SETTINGS, LABEL_DETAILS };

/* Uses up the profile. `labels` has LABEL_DETAILS texts. */
int comparison_add(struct comparison *c, uint32_t side, struct profile *profile,
		   const struct slice *labels, struct error *err);
/* For a side that is one run. */
int comparison_add_run(struct comparison *c, uint32_t side, const struct snapshot *snapshot,
		       const struct run *run, struct error *err);

struct compared_side {
	uint64_t repeats; /* 0 if it has no number */
	struct number number;
	double stddev; /* or NaN */
};

/* Valid during the call. */
struct compared_metric {
	struct slice metric, unit;
	bool is_derived;
	struct compared_side sides[2];
	double p; /* of Welch's test, or NaN */
};

/*
 * Visits the derived metrics of either side, then the quantities: sums of what adds up, and means
 * of the rest. Units that cannot be reconciled have a row each.
 */
int comparison_each(const struct comparison *c, uint32_t a, uint32_t b,
		    int (*visit)(const struct compared_metric *row, void *context,
				 struct error *err),
		    void *context, struct error *err);

/*
 * Replaces the sum of a run's values of a quantity, in base units, by its average over repeats.
 * Gives 1 if there are any. Long tables are taken to have none, as finding out would be slow.
 */
int average_over_repeats(const struct snapshot *snapshot, const struct run *run,
			 struct metric quantity, double *sum, struct error *err);
