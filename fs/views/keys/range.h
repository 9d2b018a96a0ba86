/* Values of the form A..B. */
#pragma once

#include "base/slice.h"

/* Returns whether there is a "..". An open end is empty, and a single value is both ends. */
static inline bool range_split(struct slice value, struct slice *low, struct slice *high)
{
	const char *dots = slice_find(value, S(".."));

	*low = dots ? slice_between(value.ptr, dots) : value;
	*high = dots ? slice_from(value, low->len + 2) : value;
	return dots;
}
