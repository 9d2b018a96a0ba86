/* What srun --label and mpirun put before each line that a task prints. */
#pragma once

#include "base/slice.h"

/* Takes off `3: `, `[3] ` or `[1,3]<stdout>:`, and returns the rank's digits; or nothing. */
struct slice rank_prefix_take(struct slice *line);
