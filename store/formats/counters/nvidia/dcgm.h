/* What DCGM writes in place of a value, in dcgmi's tables and in its exporter's metrics. */
#pragma once

#include "base/decimal.h"

/* For no value, DCGM has a few codes near the top of each of its three types. */
static inline bool dcgm_is_blank(struct number n)
{
	enum { CODES = 4 }; /* blank, not found, not supported, not permitted */
	static const int64_t firsts[] = { 0x7ffffff0, INT64_C(1) << 47 };

	for (size_t i = 0; i < COUNT_OF(firsts); i++)
		if (number_compare(n, (struct number){ firsts[i] }) >= 0 &&
		    number_compare(n, (struct number){ firsts[i] + CODES }) < 0)
			return true;
	/* The 64-bit codes may have been rounded to a double. */
	return number_compare(n, (struct number){ INT64_C(0x7ffffffffffffff0) }) >= 0;
}
