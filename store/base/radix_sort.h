/* Sorts many items by a number each, several times as fast as qsort(). */
#pragma once

#include "base/alloc.h"

struct keyed_index {
	int64_t key;
	uint32_t index; /* of its item, wherever the caller keeps those */
};

/*
 * Returns whichever of the two arrays has the result; both have room for `count`. Equal keys come
 * in any order.
 */
struct keyed_index *radix_sort(struct keyed_index *at, struct keyed_index *spare, size_t count);
