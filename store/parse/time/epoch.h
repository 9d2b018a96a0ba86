/* Times that are written as one number since 1970, whose size alone tells its unit. */
#pragma once

#include <stdint.h>

/*
 * How many of the number's units make a second: 1, or those of milli-, micro- or nanoseconds. It
 * is the largest unit that puts the time before 2106. Returns 0 if none does.
 */
static inline uint64_t epoch_units_per_second(uint64_t number)
{
	for (uint64_t units = 1; units <= 1000000000; units *= 1000)
		if (number < units << 32)
			return units;
	return 0;
}
