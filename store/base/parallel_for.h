/* Shares work with a second thread, if a core is spare. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { PARALLEL_THREADS = 2 };

/*
 * One step of the loop. `member` says which thread runs it, so that each can have its own state: 0
 * is the caller, and all are below PARALLEL_THREADS.
 */
typedef int parallel_step(void *context, unsigned member, size_t index, struct error *err);

/* Does each step from `first` to before `end` once, in any order, unless one fails. */
int parallel_for(size_t first, size_t end, parallel_step *step, void *context, struct error *err);
/* The same for steps so slow that even two are worth sharing. */
int parallel_for_slow(size_t first, size_t end, parallel_step *step, void *context,
		      struct error *err);
