/* The lines of counter files have no time, but the samples that were read from them may. */
#pragma once

#include "db/segment/segment_reader.h"

/*
 * Fills `times`, which has room for the scan's segment. A line gets the latest time among the
 * samples that start on it, or TIME_NONE if one has none. In a file of counters, that also holds
 * for the lines up to the next sample or the end of the block.
 */
int sample_times(struct scan *scan, int64_t *times, struct error *err);
