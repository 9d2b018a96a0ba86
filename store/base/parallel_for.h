/* Shares work with a second thread, if a core is spare. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { PARALLEL_THREADS = 2 };

/* `member` is below PARALLEL_THREADS, and says whose state to use. The caller is member 0. */
typedef int parallel_step(void *context, unsigned member, size_t index, struct error *err);

/* Does each step from `first` to before `end` once, in any order, unless one fails. */
int parallel_for(size_t first, size_t end, parallel_step *step, void *context, struct error *err);
