/*
 * Lets whoever started a long request end it. The thread that serves the request sets a callback
 * with cancel_watch(), and its long loops ask that callback through cancel_check().
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

/* Sets the calling thread's callback, or clears it if `cancelled` is NULL. */
void cancel_watch(bool (*cancelled)(void *context), void *context);

/* The calling thread's callback, to pass to cancel_watch() in a thread that works on its behalf. */
struct cancel_question {
	bool (*cancelled)(void *context);
	void *context;
};

struct cancel_question cancel_question(void);

/* While this is set, cancel_check() gives 0: for short work whose failure would mislead. */
void cancel_defer(bool deferred);

/* -EINTR if the request was cancelled. Long loops call this about once a millisecond. */
int cancel_check(struct error *err);
/* Locks the mutex, or gives -EINTR if the request is cancelled while it waits. */
int cancel_lock(pthread_mutex_t *lock, struct error *err);
/*
 * Like pthread_cond_wait(), but it soon returns even if nobody signals. Fails with -EINTR if the
 * request is cancelled.
 */
int cancel_wait(pthread_cond_t *condition, pthread_mutex_t *lock, struct error *err);
