/* Amounts as people write and read them. */
#pragma once

#include "base/slice.h"

/* Returned by value, so that `human_count(n).text` can be an argument of printf. */
struct label {
	char text[40];
};

struct label human_count(uint64_t count);      /* 1,234,567 */
struct label human_bytes(uint64_t bytes);      /* 1.2 MB */
struct label human_amount(double value);       /* 1.5, 250k, 3.2G */
struct label human_duration(uint64_t seconds); /* 45 s, 3 min 20 s, 2 h 5 min, 3 d 4 h */

/* "s" unless the count is 1. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* 4096, 64K, 256M, 1GiB: powers of 1024. */
bool parse_size(struct slice text, uint64_t *bytes);
