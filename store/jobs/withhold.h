/*
 * On a mount that users share, takes out of each job the lines that its owner must not read. All
 * who mount see one tree, so administrators find those lines only by their source. Private to
 * jobs/.
 */
#pragma once

#include "jobs/load.h"

/* For the jobs of the walk's key. One may be left with no claim at all. */
int withhold_lines(struct claim_walk *walk, struct jobs *jobs, struct error *err);
