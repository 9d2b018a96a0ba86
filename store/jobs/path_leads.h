/* From the facts of FACT_JOB_PATH (facts/job/output_path.h), whose keys name no job, to jobs. */
#pragma once

#include "jobs/from_lines.h"

/*
 * Visits the keys of the jobs that may have gained or lost lines through the fact with this key. A
 * key may come more than once.
 */
int path_leads_follow(const struct snapshot *snapshot, struct slice path_key, key_visitor *visit,
		      void *context, struct error *err);
