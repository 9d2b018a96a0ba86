/*
 * store/ingest/shard divides one ingest among several machines, each of which builds a store of its
 * own, a shard. The submitter lists all inputs once (../walk/walk.h), and split.h deals the files
 * to shards. Each shard's part of the listing is encoded as a plan (this file). A node decodes its
 * plan, and visits those files as a plain ingest would. The names were settled among all inputs, so
 * a shard's sources are called what one ingest would call them. tools/slurm runs all this as a job
 * array.
 */
#pragma once

#include "ingest/walk/walk.h"

/* What tells whether a file is still the one that was planned. */
struct file_mark {
	uint64_t naming; /* a hash of what its sources are called */
	int64_t mtime;   /* in microseconds */
};

/* Zero is empty. */
struct shard_plan {
	char *options; /* whatever else decides the shard's content, as text to compare */
	char *zone;    /* the submitter's, as a value for TZ */
	struct walk walk;
	VEC(struct file_mark) marks; /* by entry */
	/*
	 * For each origin that is an archive, a byte for each member: how many parent directories
	 * its name gains. It is empty if none gains any.
	 */
	VEC(struct buf) parents;
};

void shard_plan_release(struct shard_plan *plan);
#define AUTO_SHARD_PLAN AUTO(shard_plan_release) struct shard_plan

/* For a plan whose walk has just been listed: fills in the rest, and makes its paths absolute. */
int shard_plan_complete(struct shard_plan *plan, struct error *err);

/* Appends the plan of those entries whose place in `shard_of` holds `shard`. */
void shard_plan_encode(struct buf *out, const struct shard_plan *plan, const uint32_t *shard_of,
		       uint32_t shard);
/* False if the bytes are damaged, or from another version. */
bool shard_plan_decode(struct slice bytes, struct shard_plan *out);

/* Gets a decoded plan ready for its walk. Fails if this machine does not see the inputs. */
int shard_plan_prepare(struct shard_plan *plan, const struct input_visitor *visitor,
		       struct error *err);

/* Where an entry lies. The caller frees it. */
char *shard_plan_path(const struct shard_plan *plan, const struct listed_file *e);
