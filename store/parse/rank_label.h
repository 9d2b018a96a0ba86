/*
 * The labels that launchers put before each line that a task prints:
 *
 *     3:                            srun --label, flux run --label-io, jsrun
 *     [3]                           mpiexec -l of MPICH and Intel MPI
 *     nid000012 3:                  mpiexec --label of Cray PALS
 *     [1,3]<stdout>:                mpirun --tag-output
 *     [1,3][cn01:4711]<stdout>:     mpirun --output tag-detailed
 *     [default3]:                   torchrun --tee, which counts within the node
 *     [rank3]:                      PyTorch itself
 *     (Worker rank=3 pid=4711)      Ray and vLLM, mostly without the rank
 */
#pragma once

#include "base/slice.h"

/* All parts lie in the line, and are empty if it does not have them. */
struct rank_label {
	struct slice text; /* all that was taken, which tells one task's lines from another's */
	struct slice rank; /* digits, without leading zeros */
	struct slice host;
};

/* Takes one label off the start of a line. The task's own indentation stays. */
struct rank_label rank_label_take(struct slice *line);

/*
 * Takes all the labels, as in `1: [default0]:[rank8]: `. The rank is the innermost, since srun
 * often starts just one torchrun on each node. Only the first label may be a bare number.
 */
struct rank_label rank_label_take_all(struct slice *line);

/* Takes letters, digits, `_`, `-` and `.`, as the name of a host or a container has. */
struct slice take_label_name(struct slice *in);
