/* Threads that lend a spare core to a request. Starting one is slow, so they wait for more. */
#pragma once

#include <stdbool.h>

/* Set the first two; the rest starts as zero. */
struct task {
	void (*run)(void *context);
	void *context;
	struct spare_thread *worker; /* until it is done */
};

/* Starts a thread now, so that the first task need not. */
void spare_thread_prepare(void);

/* False if no core is spare, however many requests run. Otherwise task_finish() must follow. */
bool task_start(struct task *task);
/* Between the steps of a task that works ahead of others: lets them have its core. */
void task_give_way(void);
/* Waits for its end, or withdraws it if it has not begun. It need not have been started. */
void task_finish(struct task *task);
