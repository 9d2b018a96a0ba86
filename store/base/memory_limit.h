/*
 * Keeps the memory of a process that serves many requests within a limit. Any thread may call.
 *
 * Requests run side by side for as long as memory is plentiful. Once it is tight, one that has
 * allocated much needs one of a few permits to go on. Without one it is cancelled (cancel.h), which
 * frees all that it holds, and starts again when its turn comes. One permit is kept for requests
 * that have used little time so far, so that they never queue behind slow ones. Small ones never
 * wait.
 */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/* Until this is called, memory is never tight. Call it before other threads start. */
void memory_limit_set(size_t cache_bytes);
bool memory_is_tight(void);

/* One request. These calls belong to the thread that serves it. */
struct memory_use {
	size_t allocated_before;
	int64_t next_look_ns;   /* when to check the memory again; 0 while it is small */
	struct permits *permit; /* the kind that it holds, or NULL */
	int64_t began_ns;       /* by the thread's processor time */
};

struct memory_use memory_use_begin(void);
void memory_use_end(struct memory_use *use);
/* False if the request must be cancelled, and then wait. */
bool memory_use_may_go_on(struct memory_use *use);
/* Waits for a permit. Can be cancelled. */
int memory_use_wait(struct memory_use *use, struct error *err);
