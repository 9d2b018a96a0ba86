/* Reads the clocks. */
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

/* Milliseconds on the same clock, which never goes back. */
static inline int64_t clock_ms(void)
{
	return steady_ns() / 1000000;
}

/* Microseconds since 1970. */
static inline int64_t wall_clock_us(void)
{
	return clock_ns(CLOCK_REALTIME) / 1000;
}

/* The moment so many nanoseconds from now, for a wait that goes by this clock. */
static inline struct timespec deadline_after(clockid_t clock, int64_t wait_ns)
{
	int64_t until = clock_ns(clock) + wait_ns;

	return (struct timespec){ until / NANOS, until % NANOS };
}

/* The processor time that the calling thread has used. */
static inline int64_t processor_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}
