/* PAPI writes a file for each rank into one directory. These are the directories of a store. */
#pragma once

#include "db/store.h"

struct rank_dir {
	/*
	 * The shortest end of its path that names no other directory and no source. NULL if the
	 * directory has only one file.
	 */
	char *name;
	int64_t name_time; /* the latest batch of the directories that its name must differ from */
	VEC(uint32_t) sources; /* in order of rank */
};

struct rank_dirs;

/* Shared, and held for the caller. */
int rank_dirs_of(const struct snapshot *snapshot, struct rank_dirs **out, struct error *err);
/* By its name or any longer end of its path. Both give NULL if there is none. */
const struct rank_dir *rank_dir_named(const struct rank_dirs *dirs, struct slice name);
const struct rank_dir *rank_dir_holding(const struct rank_dirs *dirs, uint32_t source);
