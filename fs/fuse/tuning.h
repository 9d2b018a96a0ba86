/* Settings of the daemon's process. */
#pragma once

/* Before the store is opened. */
void tune_process(void);
