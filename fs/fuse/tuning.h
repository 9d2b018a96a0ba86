/* Settings of the daemon's process. */
#pragma once

/* Before the store is opened. */
void tune_process(void);
/* After that. Otherwise a quarter of the first request's time goes to faulting in its memory. */
void warm_heap(void);
