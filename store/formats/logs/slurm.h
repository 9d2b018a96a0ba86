/* The names under which Slurm's programs log. A name may have a directory, or a node: slurmd-cn01.
 */
#pragma once

#include "base/slice.h"

/* slurmctld, slurmd, slurmstepd or slurmdbd. */
bool slurm_is_daemon(struct slice program);
/* One of those, srun, salloc or sbatch. */
bool slurm_is_program(struct slice program);
