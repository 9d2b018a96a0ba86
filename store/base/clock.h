/* Time for measuring intervals. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NANOS INT64_C(1000000000)

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NANOS + now.tv_nsec;
}

static inline int64_t steady_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* The processor time that the calling thread has used. */
static inline int64_t processor_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}
