/* One job of sacct --json, in any schema since Slurm 21.08. */
#pragma once

#include "formats/jobs/emit.h"

/*
 * Emits the claims of the job and its steps on the sink's line, the last of the `lines` that `text`
 * takes up; or warns of it. Returns its latest time, or TIME_NONE.
 */
int64_t sacct_json_job(struct sink *sink, const struct file_info *file, struct slice text,
		       uint32_t lines);
