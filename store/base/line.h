/* What is known about a line beside its text. Readers write these and the store keeps them. */
#pragma once

#include "base/slice.h"

#define LINE_LIMIT ((size_t)64 << 20)

/* Times are microseconds since 1970 UTC. */
#define TIME_NONE INT64_MIN
#define MICROS 1000000

enum level { LEVEL_UNKNOWN, LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_FATAL };
enum { LEVEL_COUNT = LEVEL_FATAL + 1 };

/*
 * A fact is a key and a value that a reader ties to a line. It is committed with that line and
 * goes when the line does. Each table's keys and values belong to the module named here.
 */
enum fact_table {
	FACT_MENTION, /* formats/jobs/mention.h */
	FACT_RUN,     /* formats/counters/ */
	FACT_VALUES,  /* formats/counters/ */
	FACT_TABLES
};
