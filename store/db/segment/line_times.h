/* Sums up the times of some stored lines, as a file's record does (db/catalog/source.h). */
#pragma once

#include "db/segment/segment_reader.h"

/* Zero is empty. */
struct line_times {
	uint64_t timed, untimed; /* lines with and without a time of their own */
	int64_t first, last;     /* if any has one */
};

int line_times_add(struct line_times *times, struct scan *scan, struct range lines,
		   struct error *err);
