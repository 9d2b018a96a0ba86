/*
 * Deals the files of a plan to shards, which are numbered from 1. A bundle is what must stay in
 * one shard: a source with its rotations, an archive, the ranks of a PAPI run or a manual's files.
 */
#pragma once

#include "ingest/shard/plan.h"

struct split {
	const struct shard_plan *plan;
	VEC(struct bundle) bundles;
	uint32_t *bundle_of;     /* by entry */
	uint32_t *shard_of;      /* by entry; 0 until it has one */
	struct file_key *by_key; /* the entries, in order of a hash of their real paths */
};

/* Borrows the plan, which is complete. */
void split_init(struct split *s, const struct shard_plan *plan, const char *name_option);
void split_release(struct split *s);

/*
 * Leaves to a shard the files of its earlier plan. Fails, naming one, if they are no longer what
 * they were. If some have only grown, gives 1 and names the first in `err`.
 */
int split_keep(struct split *s, const struct shard_plan *earlier, uint32_t shard,
	       struct error *err);

/* The first entry that has no shard, or NULL. */
const struct listed_file *split_leftover(const struct split *s);
/* Spreads all such entries over these shards, so that they have about equal work. */
void split_deal(struct split *s, const uint32_t *shards, size_t count);
