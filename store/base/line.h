/* What is known about a line beside its text. Readers write these and the store keeps them. */
#pragma once

#include "base/slice.h"

#define LINE_LIMIT ((size_t)64 << 20)
#define HOST_NAME_LIMIT 255

/*
 * A line as readers see it: without a BOM, the NULs that a crash left before it, or CRs at its end.
 */
static inline struct slice line_content(struct slice line)
{
	while (slice_skip(&line, S("\0")) || slice_skip_bom(&line))
		continue;
	while (slice_chop(&line, S("\r")))
		continue;
	return line;
}

/* Times are microseconds since 1970 UTC. */
#define TIME_NONE INT64_MIN
#define MICROS 1000000

/* Widens a span, whose ends start as TIME_NONE, to include a time. */
static inline void time_span_add(int64_t *first, int64_t *last, int64_t time)
{
	if (time != TIME_NONE && (time < *first || *first == TIME_NONE))
		*first = time;
	if (time > *last)
		*last = time;
}

enum level { LEVEL_UNKNOWN, LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_FATAL };
enum { LEVEL_COUNT = LEVEL_FATAL + 1 };

static inline const char *level_name(enum level level)
{
	static const char *const names[] = {
		"unknown", "debug", "info", "warning", "error", "fatal"
	};

	return names[level];
}

/*
 * A fact is a key and a value that a reader ties to a line. It is committed with that line and
 * goes when the line does. Each table's keys and values belong to the module named here.
 */
enum fact_table {
	FACT_RUN,         /* formats/counters/ */
	FACT_VALUES,      /* formats/counters/ */
	FACT_JOB,         /* facts/job/claim.h */
	FACT_JOB_USER,    /* facts/job/claim.h */
	FACT_JOB_PATH,    /* facts/job/output_path.h */
	FACT_JOB_VALUES,  /* facts/counter/value_index.h */
	FACT_HOST_VALUES, /* facts/counter/value_index.h */
	FACT_MANUAL,      /* facts/manual/entry.h */
	FACT_NODE,        /* facts/node/report.h */
	FACT_TABLES
};

/* Whether its values are claims (facts/job/claim.h). */
static inline bool table_has_claims(enum fact_table table)
{
	return table == FACT_JOB || table == FACT_JOB_PATH;
}
