/*
 * A directory of shards, and how far each has come:
 *
 *   shards                    their names, one a line
 *   shard-0001                a sealed store, which gets this name only when it is whole
 *   .shard-0001.id            which store that must be (db/disk/shard_id.h)
 *   .slurm/task.sh            what the array runs
 *   .slurm/jobs               for each submitted shard: its number, a space and sbatch's job id
 *   .slurm/shard-0001.plan    its files (ingest/shard/plan.h)
 *   .slurm/shard-0001.stamp   which run planned it
 *   .slurm/shard-0001.log     what its task printed
 *   .slurm/shard-0001.totals  lines, bytes, files, warnings and failed inputs
 *   .slurm/shard-0001.exit    its task's status, unless that was killed
 */
#pragma once

#include "base/units.h"
#include "ingest/shard/plan.h"

enum shard_stage {
	STAGE_OPEN,
	STAGE_WAITING,
	STAGE_RUNNING,
	STAGE_FAILED,
	STAGE_SEALED,
	STAGE_COUNT
};

struct shard {
	uint32_t number;
	enum shard_stage stage;
	char job[96];   /* ID or ID;CLUSTER; empty if it was never submitted */
	char state[96]; /* as squeue last gave it, or empty */
	char reason[96];
	int64_t completed_ms; /* when Slurm first called it complete, or 0 */
	bool is_told;
};

struct layout {
	const char *shown; /* as the user wrote it */
	char *real;
	int lock;
	struct label stamp; /* of this run */
	VEC(struct shard) shards;
};

/*
 * Creates the directory if need be, keeps other submitters out of it, and reads its lists. Refuses
 * one that holds other things.
 */
int layout_open(struct layout *d, const char *path, struct error *err);
void layout_release(struct layout *d);

/* Starts over with so many open shards. */
void layout_reset(struct layout *d, size_t count);
int layout_save_names(const struct layout *d, struct error *err);
int layout_save_jobs(const struct layout *d, struct error *err);
/* Moves the shards that are there to STAGE_SEALED. */
void layout_find_sealed(struct layout *d);
/* Fails if what has the shard's name does not open, as after a copy that was interrupted. */
int shard_check_sealed(const struct layout *d, const struct shard *shard, struct error *err);

struct label shard_name(const struct shard *shard);
/* The path of a shard's file under .slurm/, which the caller frees. */
char *shard_file(const struct layout *d, const struct shard *shard, const char *suffix);

static inline bool shard_is_queued(const struct shard *shard)
{
	return shard->stage == STAGE_WAITING || shard->stage == STAGE_RUNNING;
}

int load_plan(const char *path, struct shard_plan *out, struct error *err);
