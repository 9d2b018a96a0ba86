/* What a job's counters show that its owner should know: idle GPUs, and a node that lagged. */
#pragma once

#include "metrics/run.h"

/* Each appends a sentence, if it finds anything. */
int find_idle_gpus(const struct snapshot *snapshot, const struct run *run, struct buf *out,
		   struct error *err);
int find_lagging_node(const struct snapshot *snapshot, const struct run *run, struct buf *out,
		      struct error *err);
