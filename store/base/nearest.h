/* Finds the name that a user most likely meant. */
#pragma once

#include "base/buf.h"

/* Set `wanted`; the rest starts as zero. */
struct nearest {
	struct slice wanted;
	struct buf best; /* empty until a name is offered */
	size_t distance;
};

void nearest_release(struct nearest *n);
#define AUTO_NEAREST AUTO(nearest_release) struct nearest

/*
 * Keeps the name if fewer edits lead to it than to any before. One that starts with what is wanted,
 * as power_usage does with power, is near however long it is. Case does not count.
 */
void nearest_offer(struct nearest *n, struct slice name);
/*
 * The end of an error message: `; the nearest is "NAME"`, or nothing if no name was offered. The
 * text lasts as long as `n`, which takes no more offers afterwards.
 */
const char *nearest_hint(struct nearest *n);
