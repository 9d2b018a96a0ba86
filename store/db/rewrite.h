/* Copies what is live in a snapshot to a new database, in as few segments as hold it. */
#pragma once

#include "db/merge.h"

/* `directory` exists and is empty. No writer may change the store meanwhile. Can be cancelled. */
int snapshot_rewrite(const struct snapshot *snapshot, const char *directory, fact_fitter *fit,
		     struct error *err);
