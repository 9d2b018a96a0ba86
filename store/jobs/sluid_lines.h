/*
 * Finds the lines that name a job only by its SLUID (facts/job/sluid.h), as the kernel's do since
 * Slurm 26.05 named its cgroups so. They become the job's once a record or another line gives both
 * the SLUID and the id. Private to jobs/.
 */
#pragma once

#include "jobs/load.h"

/* Adds them to the claims that the walk has read. */
int sluid_lines_adopt(struct claim_walk *walk, struct error *err);
