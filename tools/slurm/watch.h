/* Waits for the shards, and tells how they end. */
#pragma once

#include "tools/slurm/layout.h"

/* Ends when none is queued, or at stop_request(). Gives the exit status. */
int watch_shards(struct layout *d, bool is_strict);
