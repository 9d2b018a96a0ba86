/* `ingest --slurm`: sealed shards, built by a job array. Both functions give the exit status. */
#pragma once

#include "ingest/ingest.h"
#include "tools/command.h"

enum { SLURM_MOST_SHARDS = 9999 };

/* Plans, submits what is neither sealed nor in the queue, and waits. */
int slurm_submit(const struct call *call, const struct ingest_options *options, unsigned shards);
/* On a node: builds a store at the first operand and seals it as the second. `zone` may be NULL. */
int slurm_task(const struct call *call, const struct ingest_options *options, const char *zone);
