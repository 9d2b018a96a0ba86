/* What is asked of Slurm: sbatch to submit, and squeue to learn what became of it. */
#pragma once

#include "tools/slurm/child.h"
#include "tools/slurm/layout.h"

/* The user's options for sbatch. */
struct sbatch_options {
	word_list words;
	const char *throttle; /* the %N of --array=%N, or NULL */
};

/* Adds an option, or fails if it would interfere with the array. */
int sbatch_options_add(struct sbatch_options *options, const char *word, struct error *err);

/* Submits the open shards as one array, whose tasks get `ingest_words` as options. */
int queue_submit(struct layout *d, const struct sbatch_options *options,
		 const word_list *ingest_words, struct error *err);

/* Brings the stages of queued shards up to date. If Slurm cannot be asked, some may lag. */
int queue_refresh(struct layout *d, struct error *err);

/* ID_INDEX, as Slurm's commands take it. */
struct label task_id(const struct shard *shard);
/* Appends the command that cancels what is queued. */
void queue_cancel_command(struct buf *out, const struct layout *d);
