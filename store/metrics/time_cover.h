/*
 * The stretches of time in which something was measured. Hosts and devices are taken to have run
 * side by side, and their covers tell where they did not. A time stamp beside a run time may mark
 * its start or its end, so a cover is kept for both readings.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct covered_seconds {
	double from, to;
};

enum { STAMP_AT_START, STAMP_AT_END, STAMP_READINGS };

/* Zero is empty. */
struct time_cover {
	VEC(struct covered_seconds) stretches[STAMP_READINGS];
	bool too_many; /* then nothing is known */
};

void time_cover_release(struct time_cover *c);
void time_cover_clear(struct time_cover *c);

/* Something that took so many seconds, with a stamp in microseconds. */
void time_cover_add_run(struct time_cover *c, int64_t stamp, double seconds);
/* The time from one stamp to a later one. */
void time_cover_add_gap(struct time_cover *c, int64_t from, int64_t to);
void time_cover_merge(struct time_cover *c, const struct time_cover *more);

/* How many seconds it covers, by the reading that gives fewer; 0 if that is not known. */
double time_cover_seconds(struct time_cover *c);
