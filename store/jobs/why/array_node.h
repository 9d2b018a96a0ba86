/*
 * What a failed task learns from the rest of its array. That takes the cause of every task, so it
 * is worked out once for each snapshot, and not at all for a very large array.
 */
#pragma once

#include "jobs/why/task_causes.h"

struct array_node {
	struct shared shared;
	bool is_too_large;
	/* The rest is set only if the failures share a node. */
	struct job *array;
	struct shared_node node;
	struct buf name; /* that `node` points to */
	uint32_t owner;  /* in a shared store, the user who may read the array's `why` */
};

/*
 * Held for the caller. Gives NULL unless the array is too large, or its failures share `node` and
 * whoever may read about the task may read about the array.
 */
int array_node_find(const struct snapshot *snapshot, const struct job *task, struct slice node,
		    struct array_node **out, struct error *err);
