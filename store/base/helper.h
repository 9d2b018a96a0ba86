/* Threads that lend a spare core to a request. They wait between errands, as starting one is slow.
 */
#pragma once

#include <stdbool.h>

/* Set the first two; the rest starts as zero. */
struct errand {
	void (*run)(void *context);
	void *context;
	struct helper *helper; /* until it is done */
};

/* Has one wait for the first errand. */
void helper_prepare(void);

/* False if no core is spare, however many requests run. Otherwise errand_finish() must follow. */
bool errand_start(struct errand *errand);
/* Waits for its end, or withdraws it if it has not begun. Does nothing to one that never started.
 */
void errand_finish(struct errand *errand);
