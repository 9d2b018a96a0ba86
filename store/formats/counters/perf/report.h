/* Gathers the rows of `perf stat` into blocks, intervals and samples, and writes their values. */
#pragma once

#include "formats/counters/perf/row.h"
#include "formats/counters/writer.h"

struct perf_report;

/* For the output of one process. `rank` may be empty; the writer must outlive the report. */
struct perf_report *perf_report_new(struct counters *writer, struct slice rank);
void perf_report_free(struct perf_report *r);

/* Before it is given any line of a window. */
void perf_report_begin(struct perf_report *r, const struct window *window, struct sink *sink);

/* `# started on`: the next row starts a block, at this time or TIME_NONE. */
void perf_report_started(struct perf_report *r, int64_t time);
/* `Performance counter stats for`: the next row starts a block, or the summary of intervals. */
void perf_report_titled(struct perf_report *r, struct slice line);

/* Each takes the row at this line of the window, which is the sink's current one. */
void perf_report_counter(struct perf_report *r, size_t at, const struct perf_row *row);
void perf_report_seconds(struct perf_report *r, size_t at, const struct perf_row *row);
