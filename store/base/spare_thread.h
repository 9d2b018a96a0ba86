/* Threads that lend a spare core to a request. Starting one is slow, so they wait for more. */
#pragma once

#include <stdbool.h>

/* Set the first two; the rest starts as zero. */
struct errand {
	void (*run)(void *context);
	void *context;
	struct helper *helper; /* until it is done */
};

/* Starts a thread now, so that the first errand need not. */
void helper_prepare(void);

/* False if no core is spare, however many requests run. Otherwise errand_finish() must follow. */
bool errand_start(struct errand *errand);
/* The same for a caller who is about to sleep, and whose core is therefore the spare one. */
bool errand_start_here(struct errand *errand);
/* Between the steps of an errand that works ahead of others: lets them have its core. */
void errand_give_way(struct errand *errand);
/* Waits for its end, or withdraws it if it has not begun. It need not have been started. */
void errand_finish(struct errand *errand);
