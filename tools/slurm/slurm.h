/*
 * tools/slurm is `ingest --slurm`, which builds sealed shards as a Slurm job array. submit.c lists
 * the inputs, writes a plan for each shard (ingest/shard/plan.h) into the directory of shards
 * (layout.h), and calls sbatch (queue.h). On a node, task.c ingests one plan's files, seals the
 * store and records its totals in that directory. watch.c follows the directory and squeue until
 * every shard has ended. A later run submits only what is neither sealed nor queued.
 *
 * Both functions return the exit status.
 */
#pragma once

#include "ingest/ingest.h"
#include "tools/command.h"

enum { SLURM_MOST_SHARDS = 9999 };

/* Plans, submits what is neither sealed nor in the queue, and waits. */
int slurm_submit(const struct call *call, const struct ingest_options *options, unsigned shards);
/* On a node: builds a store at the first operand and seals it as the second. */
int slurm_task(const struct call *call, const struct ingest_options *options);
