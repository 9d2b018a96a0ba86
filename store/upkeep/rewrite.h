/* Copies what is live in a snapshot to a new database, in as few segments as hold it. */
#pragma once

#include "db/build/merge.h"
#include "db/lmdb/env.h"

/*
 * `directory` exists and is empty, and `mode` is one that creates. Unless the store is frozen, no
 * writer may change it meanwhile. Can be cancelled.
 */
int snapshot_rewrite(const struct snapshot *snapshot, const char *directory, enum env_mode mode,
		     struct error *err);
