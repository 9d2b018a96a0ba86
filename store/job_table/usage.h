/*
 * Adds up what a set of jobs (job_set.h) was allocated and used, in all or by the values of a key.
 * Each attempt counts as far as it lies in the set's by-time periods, and one that has not ended
 * counts up to when it was last heard of. What is not known is left out, and its jobs are counted.
 */
#pragma once

#include "job_table/job_set.h"

enum usage_sum {
	SUM_JOBS,
	SUM_FAILED,
	/* These are in milliseconds. */
	SUM_CPU,
	SUM_GPU,
	SUM_USED_CPU,
	SUM_MEASURED_CPU, /* the part of SUM_CPU whose use is known */
	SUM_USED_GPU,
	SUM_MEASURED_GPU,
	SUM_FAILED_CPU, /* the part of SUM_CPU in attempts that failed */
	/*
	 * How many of the attempts that ran tell SUM_CPU, SUM_GPU and SUM_USED_CPU, and how many of
	 * them do not.
	 */
	SUM_WITH_CPU,
	SUM_WITH_GPU,
	SUM_WITH_USED_CPU,
	SUM_WITHOUT_CPU,
	SUM_WITHOUT_GPU,
	SUM_WITHOUT_USED_CPU,
	USAGE_SUMS
};

struct usage {
	struct slice value; /* empty for the jobs that have none */
	uint64_t sums[USAGE_SUMS];
	int64_t wait_p50, wait_p95; /* in milliseconds, or JOB_UNKNOWN */
};

/* SUM_CPU, SUM_GPU or SUM_USED_CPU; or JOB_UNKNOWN if attempts ran and none of them tells it. */
int64_t usage_known(const struct usage *usage, enum usage_sum sum);

/* Zero is empty. */
struct usages {
	VEC(struct usage) list;
	struct arena values;
};

void usages_release(struct usages *usages);
#define AUTO_USAGES AUTO(usages_release) struct usages

/*
 * By each value of the subject, most jobs first. SUBJECT_TIME gives days, in their order. A job
 * counts for each day on which it waited or ran, and for each of its nodes, which share its time.
 */
int usage_per(const struct job_set *set, enum subject subject, struct usages *out,
	      struct error *err);

int usage_total(const struct job_set *set, struct usage *out, struct error *err);
