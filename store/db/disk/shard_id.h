/*
 * Which store belongs in a shard's place. Beside the shard `shard-0001` lies `.shard-0001.id`, with
 * the lineage (db/store.h) of the store that was sealed for it. A task that ran twice
 * leaves two, one a line. The file is empty while a planned shard is not built, and a shard that
 * has none is taken as it is.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The paths of a shard's .id file and of the list of shards. The caller frees them. */
char *shard_id_path(const char *shard);
char *shard_list_path(const char *shard);

/*
 * Writes the .id file for a store that has just been sealed under a shard's name. In a directory
 * with a list of shards, an .id file that exists already is left as it is.
 */
int shard_id_note(const char *shard, uint64_t lineage, struct error *err);

/* Fails with -EINVAL if another store was meant to be there. */
int shard_id_check(const char *shard, uint64_t lineage, struct error *err);
