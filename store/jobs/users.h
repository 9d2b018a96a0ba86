/*
 * Users and their jobs. A name that a dump cut short, such as `margaret+`, stands for the user
 * whose whole name it begins, if the store knows exactly one.
 */
#pragma once

#include "jobs/job.h"

/* Sets `out` to the name under which the user is listed. */
int user_whole_name(const struct snapshot *snapshot, struct slice name, struct buf *out,
		    struct error *err);

/* 1 if some claim gives this name. */
int user_exists(const struct snapshot *snapshot, struct slice name, struct error *err);
