/*
 * The top-down percentages of perf stat. Its other figures can be derived again from the counts,
 * but it often prints these without the counts behind them. Each becomes a row of its own.
 */
#pragma once

#include "formats/counters/perf/report.h"

/* What one process has printed so far. Zero is empty. */
struct perf_topdown {
	struct buf pmu;    /* on a hybrid CPU, the one that the next figures are about */
	struct buf header; /* of the table of --topdown, from its first % */
	bool in_report;    /* the previous line was perf's */
};

void perf_topdown_release(struct perf_topdown *t);

/*
 * Gives the report any percentages on the line at `at`. `counter` is what the line has besides, or
 * NULL. `is_own` says whether the line is known to be perf's.
 */
void perf_topdown_take(struct perf_topdown *t, struct perf_report *report, size_t at,
		       struct slice line, const struct perf_row *counter, bool is_own);
