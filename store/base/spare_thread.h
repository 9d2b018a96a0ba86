/*
 * Threads that lend a spare core to a request. Starting a thread is slow, so one that has done its
 * task waits a minute for another.
 */
#pragma once

#include <stdbool.h>

/* Set `run` and `context`; the rest starts as zero. */
struct task {
	void (*run)(void *context);
	void *context;
	struct spare_thread *worker; /* until it is done */
};

/* Starts a thread now, so that the first task need not. */
void spare_thread_prepare(void);

/*
 * Hands the task to a spare thread, after which task_finish() must be called. Returns false if no
 * core is spare: the whole process runs at most one task fewer than it has cores.
 */
bool task_start(struct task *task);
/* A task that only works ahead calls this between its steps, so that other threads get its core. */
void task_give_way(void);
/*
 * Waits for a task to end, or withdraws it if it has not begun. Harmless if it was never started.
 */
void task_finish(struct task *task);
