/* Gathers the rows of `perf stat` into blocks, intervals and samples, and writes their values. */
#pragma once

#include "formats/counters/perf_row.h"
#include "formats/counters/writer.h"

struct perf_report;

struct perf_report *perf_report_new(const struct file_info *file);
void perf_report_free(struct perf_report *r);

/* Around each window. */
void perf_report_begin(struct perf_report *r, const struct window *window, struct sink *sink);
void perf_report_end(struct perf_report *r);

/* `# started on`: the next row starts a block, at this time or TIME_NONE. */
void perf_report_started(struct perf_report *r, int64_t time);
/* `Performance counter stats for`: the next row starts a block, or the summary of intervals. */
void perf_report_titled(struct perf_report *r);

/* Each takes the row at this line of the window, which is the sink's current one. */
void perf_report_counter(struct perf_report *r, size_t at, const struct perf_row *row);
void perf_report_seconds(struct perf_report *r, size_t at, const struct perf_row *row);
