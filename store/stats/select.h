/* Finds the integers that would stand at some places if they were sorted, without sorting them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The ranks are below `count`. They rise or repeat, unless there are only a few values. */
void select_ranks(const int64_t *values, size_t count, const size_t *ranks, size_t rank_count,
		  int64_t *out);
