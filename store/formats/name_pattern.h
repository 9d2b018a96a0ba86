/* File names in sbatch's spelling, such as perf-%j.csv, which tell a file's job and host. */
#pragma once

#include "base/slice.h"

/* Each is empty if the pattern lacks it. */
struct name_parts {
	struct slice job;   /* %j */
	struct slice array; /* %A */
	struct slice task;  /* %a */
	struct slice step;  /* %s */
	struct slice host;  /* %N */
	bool built_in;      /* the name is one that a scheduler gives */
};

/* NULL, or what is wrong with the pattern. */
const char *name_pattern_check(const char *pattern);

/*
 * Tries the user's patterns, which end with NULL, and then the built-in ones. A pattern with
 * slashes matches that many more of the path's last names. The parts point into `path`.
 */
bool name_pattern_match(const char *const *patterns, struct slice path, struct name_parts *parts);
