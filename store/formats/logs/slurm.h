/*
 * The names under which Slurm's programs log. A name may come with a directory, or with a node as
 * in slurmd-cn01.
 */
#pragma once

#include "base/slice.h"

/* slurmctld, slurmd, slurmstepd or slurmdbd. */
bool slurm_is_daemon(struct slice program);
/* One of the daemons, or srun, salloc or sbatch. */
bool slurm_is_program(struct slice program);
