/* What a task of the array runs, and what it leaves for the submitter. */
#pragma once

#include "base/error.h"

/*
 * The script that each task runs. Its arguments are the program, the directory of shards, the run's
 * stamp and options for `ingest`.
 */
extern const char task_script[];

struct totals {
	uint64_t lines, bytes, files, warnings, failures;
};

int totals_load(const char *path, struct totals *out, struct error *err);
