/* How the summary and the report of a set of jobs rank its usage, and put that into words. */
#pragma once

#include "base/units.h"
#include "job_table/usage.h"

/* Both take milliseconds. hours_label() gives NA for JOB_UNKNOWN. */
struct label hours_label(int64_t millis);
struct label wait_label(int64_t millis);

/* For SUM_USED_CPU or SUM_USED_GPU: the time that was measured and not used. */
uint64_t usage_idle(const struct usage *usage, enum usage_sum used);

/* Each puts the largest first. */
void usages_sort_by_allocated(struct usages *groups);
void usages_sort_by_idle(struct usages *groups, enum usage_sum used);

/* Writes into an empty buffer a sentence on what the sums lack, if they lack anything. */
void usage_describe_gaps(struct buf *text, const struct usage *all);
