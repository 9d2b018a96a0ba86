/*
 * store/formats/counters/perf reads the output of `perf stat`. perf.c tells perf's lines from a
 * program's own. text.c, csv.c and json.c each read a line of one of its three forms into the same
 * `struct perf_row` (this file). report.h then gathers the rows into samples, by run, interval and
 * CPU, and gives their values to the writer (../writer.h).
 */
#pragma once

#include "base/buf.h"
#include "parse/number_read.h"

/* Everything points into the line, and is empty if the line does not say it. */
struct perf_row {
	struct slice interval; /* seconds from the start */
	struct slice place;    /* the CPU, core, thread and so on */
	const char *place_label;
	struct slice value, unit, event, cgroup;
	struct slice running; /* percent */
	struct slice error;   /* of the mean, with -r: percent, or for a time also seconds */
	bool error_is_absolute;
	char decimal; /* the mark, or 0 if the line does not show it */
	bool summary; /* it calls itself the sum of the intervals */

	struct slice utilized;  /* `CPUs utilized`, where no line gives the elapsed time */
	struct slice separator; /* of -x */
	bool starts_group;      /* a remark that is not about the row above */
	bool aligned;           /* text that has perf's column widths */
	bool annotated;         /* text with a remark, a percentage or a reason for no value */
};

/* Each returns whether the line is a counter's, and overwrites the row either way. */
bool perf_csv_row(struct slice line, struct perf_row *row);
bool perf_text_row(struct slice line, struct perf_row *row);
/* This row points into `scratch`. */
bool perf_json_row(struct slice line, struct buf *scratch, struct perf_row *row);

/* `1.5 seconds time elapsed`, `user` or `sys`. */
bool perf_text_seconds(struct slice line, struct perf_row *row);
/* A line that only goes on with the remarks of the row above. It may hold that row's `running`. */
bool perf_text_remark(struct slice line, struct perf_row *row);

/* The number of a figure that perf worked out and called this, as in `1.137 CPUs utilized`. */
bool perf_find_figure(struct slice line, struct slice name, struct slice *number);

/* The parts that the forms share. Those that take something leave `in` alone if they fail. */

/* The digit before the mark of the first figure with two decimals, exactly or at least; or NULL. */
const char *perf_find_decimals(struct slice line, bool exactly);
/* Digits, the mark and digits. Returns how many follow the mark, or 0. */
size_t perf_take_decimal(struct slice *in, char mark, struct slice *text);
bool perf_take_interval(struct slice *in, struct slice *interval);
/* `<not counted>` or `<not supported>`. */
bool perf_take_reason(struct slice *in, struct slice *reason);
/* CPU3, S0-D0-C1, N0 and the like. `counted` tells whether a number of CPUs may follow. */
bool perf_take_place(struct slice *in, struct perf_row *row, bool *counted);
/* COMMAND-ID, where `after` follows it. */
bool perf_take_thread(struct slice *in, struct slice after, struct perf_row *row);
bool perf_is_event(struct slice name);
/* The mark of a number that is never grouped. */
char perf_plain_mark(struct slice number);
