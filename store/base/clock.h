/* Time for measuring intervals. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NANOS INT64_C(1000000000)

static inline int64_t steady_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NANOS + now.tv_nsec;
}
