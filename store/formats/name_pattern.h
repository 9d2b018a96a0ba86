/*
 * Patterns of file names in sbatch's spelling, such as perf-%j.csv. They tell a file's job, host
 * and labels.
 */
#pragma once

#include "base/slice.h"

struct name_label {
	struct slice name, text;
};

enum { MOST_NAME_LABELS = 8 };

/* Each is empty if the pattern lacks it. */
struct name_parts {
	struct slice job;                           /* %j */
	struct slice array;                         /* %A */
	struct slice task;                          /* %a */
	struct slice step;                          /* %s */
	struct slice host;                          /* %N */
	bool built_in;                              /* the name is one that a scheduler gives */
	struct name_label labels[MOST_NAME_LABELS]; /* %{NAME}; the names point into the pattern */
	size_t label_count;
};

/* NULL, or why a label cannot have this name. */
const char *label_name_check(struct slice name);

/* NULL, or what is wrong with the pattern. */
const char *name_pattern_check(const char *pattern);

/* Whether this one pattern matches the path. */
bool name_pattern_fits(const char *pattern, struct slice path);

/*
 * Tries the user's patterns, which end with NULL, and then the built-in ones. A pattern with
 * slashes matches that many more of the path's last names. The parts point into `path`.
 */
bool name_pattern_match(const char *const *patterns, struct slice path, struct name_parts *parts);
